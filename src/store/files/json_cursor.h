#pragma once
#include <functional>
#include <string>
#include <string_view>

#include "store/files/text_stream.h"

namespace prejoin::files {

// Twice DynamoDB's 32 levels, since DynamoDB JSON wraps each one, and room for what surrounds an item.
constexpr int max_json_depth = 80;
constexpr std::string_view json_space = " \t\r\n";

// The length of the JSON value that the stream's rest() starts with; 0 if its end has not been read yet.
// Only quotes and brackets are looked at: the value is checked when it is decoded.
[[nodiscard]] std::size_t json_value_length(const TextStream& stream);

// Walks the containers around the items of a JSON file of any size, in bounded memory.
class JsonCursor {
 public:
  explicit JsonCursor(TextStream& stream) : stream_(&stream) {}

  [[nodiscard]] TextStream& stream() const { return *stream_; }
  [[nodiscard]] bool at_end();
  // The next character after any space, where the stream is left.
  [[nodiscard]] char peek();
  // Valid until the next call.
  std::string_view value();
  // Passes a value whose outer `levels` may be larger than a record.
  void skip(int levels);

  // The visitor consumes each value.
  void for_each_member(const std::function<void(const std::string& name)>& visit);
  void for_each_element(const std::function<void()>& visit);

 private:
  bool accept(char symbol);
  void expect(char symbol, std::string_view what);
  [[nodiscard]] Error unexpected(std::string_view what);

  TextStream* stream_;
};

}  // namespace prejoin::files
