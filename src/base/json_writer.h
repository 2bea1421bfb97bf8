#pragma once
#include <concepts>
#include <string>
#include <string_view>

namespace prejoin {

void append_json_string(std::string& out, std::string_view text);

// Appends compact JSON to a string, placing the commas.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(&out) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }
  JsonWriter& key(std::string_view name);

  JsonWriter& value(std::string_view text);
  JsonWriter& value(double number);
  template <std::integral Integer>
  JsonWriter& value(Integer number) {
    if constexpr (std::same_as<Integer, bool>) {
      return raw(number ? "true" : "false");
    } else {
      return raw(std::to_string(number));
    }
  }
  // Text that is JSON already.
  JsonWriter& raw(std::string_view json);

  template <typename Scalar>
  JsonWriter& field(std::string_view name, const Scalar& scalar) {
    return key(name).value(scalar);
  }

 private:
  JsonWriter& open(char bracket) {
    separate();
    out_->push_back(bracket);
    after_value_ = false;
    return *this;
  }
  JsonWriter& close(char bracket) {
    out_->push_back(bracket);
    after_value_ = true;
    return *this;
  }
  void separate() {
    if (after_value_) out_->push_back(',');
    after_value_ = true;
  }

  std::string* out_;
  bool after_value_ = false;
};

// The same JSON, indented for people.
[[nodiscard]] std::string indent_json(std::string_view json);

}  // namespace prejoin
