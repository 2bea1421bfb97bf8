#include "value/item_decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "value/number.h"
#include "value/packer.h"
#include "value/path.h"

namespace prejoin {
namespace {

namespace ondemand = simdjson::ondemand;
using packing::Packer;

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
Type unwrap(simdjson::simdjson_result<Type> result, std::string_view wanted = "JSON") {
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

// Both take text in the parser's memory, which is padded, so that eight bytes can be loaded from anywhere in it.
std::uint64_t first_bytes(const char* text, std::size_t size) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return size >= sizeof word ? word : word & ((std::uint64_t{1} << (8 * size)) - 1);
}

inline bool has_escape(std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  for (std::size_t at = 0; at < text.size(); at += sizeof ones) {
    const std::uint64_t others = first_bytes(text.data() + at, text.size() - at) ^ (ones * '\\');
    if (((others - ones) & ~others & (ones << 7)) != 0) return true;
  }
  return false;
}

// A name with its start as a number, which settles most comparisons.
struct AttributeName {
  explicit AttributeName(std::string_view padded)
      : head(std::byteswap(first_bytes(padded.data(), padded.size()))), text(padded) {}

  bool operator==(const AttributeName& other) const {
    return head == other.head && text.size() == other.text.size() && (text.size() <= sizeof head || text == other.text);
  }
  bool operator<(const AttributeName& other) const {
    return head != other.head ? head < other.head : text < other.text;
  }

  std::uint64_t head;
  std::string_view text;
};

// Walks an object's fields on the iterator beneath simdjson's own, which makes and copies a `field` for each: those
// copies can stall the processor for longer than the rest of decoding takes.
class FieldWalk : ondemand::object {
 public:
  explicit FieldWalk(const ondemand::object& walked) : ondemand::object(walked) {}

  bool next() {
    if (std::exchange(started_, true)) {
      check(iter.skip_child());
      if (!unwrap(iter.has_next_field())) return false;
    } else if (!iter.is_open()) {
      return false;
    }
    if (token(0) != '"' || token(1) != ':') refuse_json(simdjson::TAPE_ERROR, "");
    name_ = string_at(0);
    advance(2);
    iter.json_iter().descend_to(iter.depth() + 1);
    return true;
  }

  std::string_view name() { return has_escape(name_) ? unescaped(name_) : name_; }

  // If the value is {"T":"text"}, moves past it and gives the letter and the text as written.
  bool take_tagged_text(char& letter, std::string_view& text) {
    if (token(0) != '{' || token(1) != '"' || token(2) != ':' || token(3) != '"' || token(4) != '}') return false;
    const std::uint8_t* tag = iter.json_iter().peek(1);
    letter = static_cast<char>(tag[1]);
    if ((letter != 'S' && letter != 'N') || tag[2] != '"') return false;
    text = string_at(3);
    advance(5);
    iter.json_iter().ascend_to(iter.depth());
    return true;
  }

  std::string_view unescaped(std::string_view written) {
    const ondemand::raw_json_string raw(reinterpret_cast<const std::uint8_t*>(written.data()));
    return unwrap(iter.json_iter().unescape(raw, false));
  }

  ondemand::value value() { return Child(iter.child()); }

 private:
  struct Child : ondemand::value {
    explicit Child(const ondemand::value_iterator& at) : ondemand::value(at) {}
  };

  static void check(simdjson::error_code code) {
    if (code != simdjson::SUCCESS) [[unlikely]] {
      refuse_json(code, "JSON");
    }
  }

  std::uint8_t token(int ahead) { return *iter.json_iter().peek(ahead); }

  void advance(int tokens) {
    for (; tokens > 0; --tokens) iter.json_iter().return_current_and_advance();
  }

  // Only space can lie between a string's closing quote and the next token.
  std::string_view string_at(int ahead) {
    const auto* start = reinterpret_cast<const char*>(iter.json_iter().peek(ahead)) + 1;
    const auto* end = reinterpret_cast<const char*>(iter.json_iter().peek(ahead + 1)) - 1;
    while (*end != '"') --end;
    return {start, end};
  }

  bool started_ = false;
  std::string_view name_;
};

std::string_view number_token(ondemand::value& json) {
  const std::string_view token = json.raw_json_token();
  return token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
}

}  // namespace

class ItemDecoder::Builder {
 public:
  Builder(Projection projection, int max_depth) : projection_(std::move(projection)), max_depth_(max_depth) {
    if (!projection_) return;
    for (std::string& name : *projection_) {
      const std::size_t size = name.size();
      name.append(sizeof(AttributeName::head), '\0');
      name_hints_ |= hint(wanted_names_.emplace_back(std::string_view(name).substr(0, size)));
    }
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
  void map(const ondemand::object& object, int depth) {
    const std::size_t start = out_.size();
    const std::size_t first_entry = entries_.size();
    const bool projected = depth == 0 && projection_;
    for (FieldWalk field(object); field.next();) {
      char letter = 0;
      std::string_view text;
      const bool tagged = Typed && depth < max_depth_ && field.take_tagged_text(letter, text);
      const AttributeName name(field.name());
      if (projected && !wanted(name)) continue;
      const std::size_t built_start = out_.size();
      inside([&] { return Step{.name = std::string(name.text)}; },
             [&] {
               if (!tagged) {
                 value<Typed>(field.value(), depth + 1);
                 return;
               }
               if (has_escape(text)) text = field.unescaped(text);
               if (letter == 'S') return;
               tag(Type::number);
               decimal::append_normalized(out_, text);
             });
      entries_.emplace_back(name, text, built_start - start, out_.size() - built_start);
    }
    assemble_map(start, std::span(entries_).subspan(first_entry));
    entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(first_entry), entries_.end());
  }

  void typed(ondemand::value json, int depth) {
    FieldWalk field(unwrap(json.get_object(), R"(a typed value such as {"S":"x"})"));
    if (!field.next()) refuse_value("The value has no type.");
    const std::string_view name = field.name();
    const std::optional<Type> type = name == "M" ? Type::map : type_named(name);
    if (!type) refuse_value(fmt::format("\"{:.40}\" is not a DynamoDB type.", name));
    payload(*type, field.value(), depth);
    if (field.next()) refuse_value("A value has one type, and this has several.");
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
  // A field of a map whose order is not yet known. Text stays where the parser has it; any other value has been built.
  struct Entry {
    AttributeName name;
    std::string_view text;
    std::size_t built_start;  // from the start of the map
    std::size_t built_length;

    [[nodiscard]] std::size_t value_length() const { return built_length > 0 ? built_length : 1 + text.size(); }
  };

  // One bit for a name, so that most attributes outside the projection cost a single test.
  static std::uint64_t hint(const AttributeName& name) {
    return std::uint64_t{1} << ((name.head * 0x9e3779b97f4a7c15) >> 58);
  }

  [[nodiscard]] bool wanted(const AttributeName& name) const {
    return (name_hints_ & hint(name)) != 0 && std::ranges::contains(wanted_names_, name);
  }

  void tag(Type type) { out_.push_back(static_cast<char>(type)); }

  template <bool Typed>
  void value(ondemand::value json, int depth) {
    if (depth > max_depth_) {
      throw bad_input(fmt::format("Values nest more than {} levels deep.", max_depth_), "Flatten them.");
    }
    if constexpr (Typed) {
      typed(json, depth);
    } else {
      plain(json, depth);
    }
  }

  // The length is known only afterwards; most fit the one byte that is kept for it.
  template <bool Typed>
  void element(ondemand::value json, int depth) {
    const std::size_t start = out_.size();
    out_.push_back('\0');
    value<Typed>(json, depth);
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
    for (auto next : array) {
      inside([&] { return Step{.kind = Step::Kind::index, .index = index}; },
             [&] { element<Typed>(unwrap(next), depth + 1); });
      ++index;
    }
  }

  void set(Type member_type, ondemand::value json) {
    const std::size_t start = out_.size();
    std::vector<Value> members;
    for (auto member : unwrap(json.get_array(), "an array of set members")) {
      payload(member_type, unwrap(member), 0);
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

  // Replaces the values built since `start` with the map of these entries.
  void assemble_map(std::size_t start, std::span<Entry> entries) {
    std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.name < b.name; });
    if (const auto repeated = std::ranges::adjacent_find(entries, {}, &Entry::name); repeated != entries.end()) {
      throw DecodeFault{bad_input("The name appears twice.", "Keep one of them."),
                        Path::attribute(repeated->name.text)};
    }
    if (out_.size() > start) built_.assign(out_, start);
    std::size_t most = 1;
    for (const Entry& entry : entries)
      most += entry.name.text.size() + entry.value_length() + (2 * Packer::most_length_bytes);
    Packer::into(out_, start, most, [&](Packer& packer) {
      packer.byte(static_cast<char>(Type::map));
      for (const Entry& entry : entries) {
        packer.pack(entry.name.text);
        packer.length(entry.value_length());
        if (entry.built_length == 0) packer.byte(static_cast<char>(Type::string));
        packer.bytes(entry.built_length == 0 ? entry.text
                                             : std::string_view(&built_[entry.built_start], entry.built_length));
      }
    });
  }

  Projection projection_;  // padded, for wanted_names_ to point into
  std::vector<AttributeName> wanted_names_;
  std::uint64_t name_hints_ = 0;
  int max_depth_;
  std::string out_;
  std::string built_;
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
