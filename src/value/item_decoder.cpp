#include "value/item_decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "value/number.h"
#include "value/path.h"

namespace prejoin {
namespace {

namespace ondemand = simdjson::ondemand;

// Collects its path while the recursion unwinds, so that the happy path keeps none.
struct DecodeFault {
  Error error;
  Path path{};
};

[[noreturn]] void refuse_value(std::string cause) {
  throw DecodeFault{bad_input(std::move(cause), R"(Correct the value. DynamoDB JSON looks like {"name":{"S":"x"}}.)")};
}

[[noreturn]] void refuse_json(simdjson::error_code code, std::string_view wanted) {
  if (code == simdjson::INCORRECT_TYPE) refuse_value(fmt::format("Expected {}.", wanted));
  throw DecodeFault{bad_input(fmt::format("This is not valid JSON: {}", simdjson::error_message(code)),
                              "Check that the text is whole, and correct it.")};
}

template <typename Type>
Type unwrap(simdjson::simdjson_result<Type>&& result, std::string_view wanted = "JSON") {
  if (result.error() != simdjson::SUCCESS) [[unlikely]] {
    refuse_json(result.error(), wanted);
  }
  return std::move(result).value_unsafe();
}

template <typename Work, typename MakeStep>
void inside(MakeStep make_step, Work work) {
  try {
    work();
  } catch (DecodeFault& fault) {
    fault.path.steps.insert(fault.path.steps.begin(), make_step());
    throw;
  } catch (const Error& error) {
    throw DecodeFault{error, {{make_step()}}};
  }
}

std::string_view name_of(ondemand::field& field) {
  const std::string_view raw = field.escaped_key();
  for (const char character : raw) {
    if (character == '\\') return unwrap(field.unescaped_key(false));
  }
  return raw;
}

std::string_view number_token(ondemand::value& json) {
  const std::string_view token = json.raw_json_token();
  return token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
}

}  // namespace

class ItemDecoder::Builder {
 public:
  Builder(Projection projection, int max_depth) : projection_(std::move(projection)), max_depth_(max_depth) {
    if (!projection_) return;
    for (const std::string& name : *projection_) name_hints_ |= hint(name);
  }

  template <typename Work>
  ValueView build(Work work) {
    out_.clear();
    entries_.clear();
    try {
      work();
    } catch (const DecodeFault& fault) {
      throw fault.error.at(fault.path.text());
    }
    return ValueView::from_bytes(out_);
  }

  template <bool Typed>
  void map(ondemand::object object, int depth) {
    tag(Type::map);
    const std::size_t first_entry = entries_.size();
    bool sorted = true;
    for (auto next : object) {
      ondemand::field field = unwrap(std::move(next));
      const std::string_view name = name_of(field);
      if (depth == 0 && projection_ && !wanted(name)) continue;
      sorted = sorted && (entries_.size() == first_entry || entries_.back().name < name);
      const std::size_t start = out_.size();
      packing::append(out_, name);
      inside([&] { return Step{.name = std::string(name)}; }, [&] { child<Typed>(field.value(), depth + 1); });
      entries_.push_back({name, start, out_.size() - start});
    }
    if (!sorted) sort_entries(first_entry);
    entries_.resize(first_entry);
  }

  void typed(ondemand::value json, int depth) {
    bool seen = false;
    for (auto next : unwrap(json.get_object(), R"(a typed value such as {"S":"x"})")) {
      if (std::exchange(seen, true)) refuse_value("A value has one type, and this has several.");
      ondemand::field field = unwrap(std::move(next));
      const std::string_view name = field.escaped_key();
      const std::optional<Type> type = name == "S" ? Type::string : type_named(name);
      if (!type) refuse_value(fmt::format("\"{:.40}\" is not a DynamoDB type.", name));
      payload(*type, field.value(), depth);
    }
    if (!seen) refuse_value("The value has no type.");
  }

  void plain(ondemand::value json, int depth) {
    switch (unwrap(json.type())) {
      case ondemand::json_type::object:
        map<false>(unwrap(json.get_object()), depth);
        break;
      case ondemand::json_type::array:
        list<false>(unwrap(json.get_array()), depth);
        break;
      case ondemand::json_type::string:
        payload(Type::string, json, depth);
        break;
      case ondemand::json_type::number:
        payload(Type::number, json, depth);
        break;
      case ondemand::json_type::boolean:
        payload(Type::boolean, json, depth);
        break;
      default:
        if (!unwrap(json.is_null())) refuse_json(simdjson::TAPE_ERROR, "");
        tag(Type::null);
    }
  }

 private:
  struct Entry {
    std::string_view name;  // in the parser's memory
    std::size_t start;
    std::size_t length;
  };

  // One bit for a name, so that most attributes outside the projection cost a single test.
  static std::uint64_t hint(std::string_view name) {
    return std::uint64_t{1} << (name.empty() ? 0 : (name.size() * 7 + static_cast<unsigned char>(name.front())) % 64);
  }

  [[nodiscard]] bool wanted(std::string_view name) const {
    return (name_hints_ & hint(name)) != 0 && std::ranges::contains(*projection_, name);
  }

  void tag(Type type) { out_.push_back(static_cast<char>(type)); }

  // The length is known only afterwards; most fit the one byte that is kept for it.
  template <bool Typed>
  void child(ondemand::value json, int depth) {
    if (depth > max_depth_) {
      throw bad_input(fmt::format("Values nest more than {} levels deep.", max_depth_), "Flatten them.");
    }
    const std::size_t start = out_.size();
    out_.push_back('\0');
    if constexpr (Typed) {
      typed(json, depth);
    } else {
      plain(json, depth);
    }
    const std::size_t length = out_.size() - start - 1;
    if (length < 0x80) {
      out_[start] = static_cast<char>(length);
    } else {
      std::string prefix;
      packing::append_length(prefix, length);
      out_.replace(start, 1, prefix);
    }
  }

  template <bool Typed>
  void list(ondemand::array array, int depth) {
    tag(Type::list);
    std::size_t index = 0;
    for (auto element : array) {
      inside([&] { return Step{.kind = Step::Kind::index, .index = index}; },
             [&] { child<Typed>(unwrap(std::move(element)), depth + 1); });
      ++index;
    }
  }

  void set(Type member_type, ondemand::value json) {
    const std::size_t start = out_.size();
    std::vector<Value> members;
    for (auto member : unwrap(json.get_array(), "an array of set members")) {
      payload(member_type, unwrap(std::move(member)), 0);
      members.push_back(Value::from_bytes(out_.substr(start)));
      out_.resize(start);
    }
    out_ += Value::set(std::move(members)).bytes();
  }

  void payload(Type type, ondemand::value json, int depth) {
    switch (type) {
      case Type::string:
        tag(type);
        out_ += unwrap(json.get_string(), "text");
        break;
      case Type::number:
        tag(type);
        decimal::append_normalized(out_, unwrap(json.is_string()) ? unwrap(json.get_string()) : number_token(json));
        break;
      case Type::binary: {
        const auto bytes = from_base64(unwrap(json.get_string(), "base64 text"));
        if (!bytes) refuse_value("Binary must be base64.");
        tag(type);
        out_ += *bytes;
        break;
      }
      case Type::boolean:
        out_ += Value::boolean(unwrap(json.get_bool(), "true or false")).bytes();
        break;
      case Type::null:
        if (!unwrap(json.get_bool(), "true")) refuse_value("NULL can only be true.");
        tag(type);
        break;
      case Type::list:
        list<true>(unwrap(json.get_array(), "an array"), depth);
        break;
      case Type::map:
        map<true>(unwrap(json.get_object(), "an object"), depth);
        break;
      default:
        set(*type_named(type_name(type).substr(0, 1)), json);
    }
  }

  void sort_entries(std::size_t first) {
    const std::span<Entry> entries = std::span(entries_).subspan(first);
    const std::size_t start = entries.front().start;
    std::ranges::sort(entries, {}, &Entry::name);
    if (const auto repeated = std::ranges::adjacent_find(entries, {}, &Entry::name); repeated != entries.end()) {
      throw DecodeFault{bad_input("The name appears twice.", "Keep one of them."), Path::attribute(repeated->name)};
    }
    unsorted_.assign(out_, start);
    char* next = out_.data() + start;
    for (const Entry& entry : entries) {
      std::memcpy(next, unsorted_.data() + (entry.start - start), entry.length);
      next += entry.length;
    }
  }

  Projection projection_;
  std::uint64_t name_hints_ = 0;
  int max_depth_;
  std::string out_;
  std::string unsorted_;
  std::vector<Entry> entries_;  // a stack: those of each open map
};

ItemDecoder::ItemDecoder(Projection projection, int max_depth)
    : builder_(std::make_unique<Builder>(std::move(projection), max_depth)) {}
ItemDecoder::ItemDecoder(ItemDecoder&&) noexcept = default;
ItemDecoder& ItemDecoder::operator=(ItemDecoder&&) noexcept = default;
ItemDecoder::~ItemDecoder() = default;

ItemView ItemDecoder::typed_item(ondemand::object object) {
  return builder_->build([&] { builder_->map<true>(object, 0); });
}

ItemView ItemDecoder::plain_item(ondemand::object object) {
  return builder_->build([&] { builder_->map<false>(object, 0); });
}

ValueView ItemDecoder::typed_value(ondemand::value json) {
  return builder_->build([&] { builder_->typed(json, 1); });
}

ValueView ItemDecoder::plain_value(ondemand::value json) {
  return builder_->build([&] { builder_->plain(json, 1); });
}

}  // namespace prejoin
