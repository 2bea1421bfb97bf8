#include "value/item_decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "value/field_walk.h"
#include "value/number.h"
#include "value/packer.h"
#include "value/path.h"

namespace prejoin {
namespace {

using namespace decoding;
using packing::Packer;

// A name's start as a number, which settles most comparisons of order.
std::uint64_t head_of(std::string_view name) {
  const std::uint64_t word = word_at(name.begin());
  return std::byteswap(name.size() >= sizeof word ? word : word & ~(~std::uint64_t{0} << (8 * name.size())));
}

// A projection, with a test that turns most other names away in a few instructions.
class WantedNames {
 public:
  explicit WantedNames(std::vector<std::string> names) {
    for (std::string& name : names) {
      OfLength& alike = by_length_[name.size() % by_length_.size()];
      alike.initials |= initial_bit(name);
      alike.names.push_back(std::move(name));
    }
  }

  [[nodiscard, gnu::always_inline]] bool has(std::string_view name) const {
    const OfLength& alike = by_length_[name.size() % by_length_.size()];
    if ((alike.initials & initial_bit(name)) == 0) return false;
    for (const std::string& each : alike.names) {  // NOLINT(readability-use-anyofallof): that is not inlined
      if (same_short_text(each, name)) return true;
    }
    return false;
  }

 private:
  static std::uint64_t initial_bit(std::string_view name) {
    return std::uint64_t{1} << (name.empty() ? 0 : name.front() & 63);
  }

  struct OfLength {
    std::uint64_t initials = 0;
    std::vector<std::string> names;
  };
  std::array<OfLength, 32> by_length_;
};

std::string_view number_token(ondemand::value& json) {
  const std::string_view token = json.raw_json_token();
  return token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
}

}  // namespace

Error invalid_json(simdjson::error_code code) {
  const auto because = [](std::string_view fault, std::string next_step) {
    return bad_input(fmt::format("This is not valid JSON: {}.", fault), std::move(next_step));
  };
  switch (code) {
    case simdjson::UTF8_ERROR:
      return bad_input("The text is not UTF-8.", "Save it as UTF-8.");
    case simdjson::UNCLOSED_STRING:
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return because("it is truncated, or has something after its closing brace", "Check that the text is whole.");
    case simdjson::STRING_ERROR:
    case simdjson::UNESCAPED_CHARS:
      return because("a text has a stray backslash, tab or line break", R"(Write those as \\, \t and \n.)");
    default:
      return because("a comma, colon, quote or bracket is missing or out of place",
                     "Correct it: JSON allows no comments, single quotes or trailing commas.");
  }
}

class ItemDecoder::Builder {
 public:
  Builder(Projection projection, int max_depth) : wanted_(std::move(projection)), max_depth_(max_depth) {}

  template <typename Work>
  ValueView build(Work work) {
    out_.clear();
    entries_.clear();
    unescaped_until_ = nullptr;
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
    const bool projected = depth == 0 && wanted_;
    for (FieldWalk field(object, unescaped_until_); field.next();) {
      const char letter = Typed && depth < max_depth_ ? field.take_tagged() : '\0';
      const std::string_view name = field.name();
      if (projected && !wanted_->has(name)) continue;
      const std::size_t built_start = out_.size();
      std::string_view text;
      try {
        if (letter == 0) {
          value<Typed>(field.value(), depth + 1);
        } else {
          text = field.tagged_text();
        }
        if (letter == 'N') number(text);
      } catch (...) {
        rethrow_inside({.name = std::string(name)});
      }
      entries_.push_back({head_of(name), name, text, built_start - start, out_.size() - built_start});
    }
    assemble_map(start, std::span(entries_).subspan(first_entry));
    entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(first_entry), entries_.end());
  }

  void typed(ondemand::value json, int depth) {
    FieldWalk field(unwrap(json.get_object(), R"(a typed value such as {"S":"x"})"), unescaped_until_);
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
    std::uint64_t head;
    std::string_view name;
    std::string_view text;
    std::size_t built_start;  // from the start of the map
    std::size_t built_length;

    [[nodiscard]] std::size_t value_length() const { return built_length > 0 ? built_length : 1 + text.size(); }
  };

  void tag(Type type) { out_.push_back(static_cast<char>(type)); }

  void number(std::string_view text) {
    tag(Type::number);
    decimal::append_normalized(out_, text);
  }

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
      try {
        element<Typed>(unwrap(next), depth + 1);
      } catch (...) {
        rethrow_inside({.kind = Step::Kind::index, .index = index});
      }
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
        number(unwrap(json.is_string()) ? unwrap(json.get_string()) : number_token(json));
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
    std::sort(entries.begin(), entries.end(),
              [](const Entry& a, const Entry& b) { return a.head != b.head ? a.head < b.head : a.name < b.name; });
    const auto same_name = [](const Entry& a, const Entry& b) { return a.head == b.head && a.name == b.name; };
    if (const auto repeated = std::ranges::adjacent_find(entries, same_name); repeated != entries.end()) {
      throw DecodeFault{bad_input("The name appears twice.", "Keep one of them."), Path::attribute(repeated->name)};
    }
    if (out_.size() > start) built_.assign(out_, start);
    std::size_t most = 1;
    for (const Entry& entry : entries)
      most += packing::most_bytes(entry.name.size()) + packing::most_bytes(entry.value_length());
    Packer::into(out_, start, most, [&](Packer& packer) {
      packer.byte(static_cast<char>(Type::map));
      for (const Entry& entry : entries) {
        packer.pack(entry.name);
        packer.length(entry.value_length());
        if (entry.built_length == 0) packer.byte(static_cast<char>(Type::string));
        packer.bytes(entry.built_length == 0 ? entry.text
                                             : std::string_view(&built_[entry.built_start], entry.built_length));
      }
    });
  }

  std::optional<WantedNames> wanted_;
  const char* unescaped_until_ = nullptr;
  int max_depth_;
  std::string out_;
  std::string built_;
  std::vector<Entry> entries_;  // a stack: those of each open map
};

ItemDecoder::ItemDecoder(Projection projection, int max_depth)
    : builder_(std::make_unique<Builder>(std::move(projection), max_depth)) {}
ItemDecoder::~ItemDecoder() = default;

ItemView ItemDecoder::typed_item(const ondemand::object& object) {
  return builder_->build([&] { builder_->map<true>(object, 0); });
}

ItemView ItemDecoder::plain_item(const ondemand::object& object) {
  return builder_->build([&] { builder_->map<false>(object, 0); });
}

ValueView ItemDecoder::typed_value(ondemand::value json) {
  return builder_->build([&] { builder_->typed(json, 1); });
}

ValueView ItemDecoder::plain_value(ondemand::value json) {
  return builder_->build([&] { builder_->plain(json, 1); });
}

}  // namespace prejoin
