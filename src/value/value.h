#pragma once
#include <compare>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "value/packing.h"
#include "value/short_text.h"

namespace prejoin {

// A value is one run of canonical bytes: this tag, then the payload. Numbers are normalised and maps and sets are
// sorted, so DynamoDB's equality is byte equality, and the bytes can be hashed, spilled and stored as they are.
// No bytes at all is "absent", which is neither NULL nor empty. Plans and local stores hold these tags.
enum class Type : char {
  absent = 0,
  string = 'S',
  number = 'N',
  binary = 'B',
  boolean = 'T',
  null = '0',
  list = 'L',
  map = 'M',
  string_set = 's',
  number_set = 'n',
  binary_set = 'b',
};

// "S", "BOOL", "NS" and so on.
[[nodiscard]] std::string_view type_name(Type type);
[[nodiscard]] std::optional<Type> type_named(std::string_view name);

// DynamoDB's limit: 31 containers around a leaf.
constexpr int max_value_depth = 32;

struct Field;
template <typename Element>
class Children;

// A value in bytes that someone else owns. Asking a value for what it lacks gives absent or nothing, never a fault.
class ValueView {
 public:
  ValueView() = default;
  [[nodiscard]] static ValueView from_bytes(std::string_view bytes) { return ValueView(bytes); }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  [[nodiscard]] Type type() const { return bytes_.empty() ? Type::absent : static_cast<Type>(bytes_.front()); }
  [[nodiscard]] bool is(Type other) const { return type() == other; }
  [[nodiscard]] bool is_set() const { return is(Type::string_set) || is(Type::number_set) || is(Type::binary_set); }
  [[nodiscard]] bool absent_or_null() const { return bytes_.empty() || is(Type::null); }
  explicit operator bool() const { return !bytes_.empty(); }

  // The text of S, the plain decimal of N, the raw bytes of B.
  [[nodiscard]] std::string_view text() const {
    return bytes_.empty() ? bytes_ : std::string_view(bytes_.begin() + 1, bytes_.end());
  }
  [[nodiscard]] bool is_true() const { return bytes_ == "T1"; }
  // For counts and settings, never for users' data. 0 unless this is a number.
  [[nodiscard]] double to_double() const;

  // Of a map, in name order.
  [[nodiscard]] Children<Field> fields() const;
  [[nodiscard]] ValueView operator[](std::string_view name) const;
  // Of a list or a set.
  [[nodiscard]] Children<ValueView> elements() const;
  [[nodiscard]] ValueView at(std::size_t index) const;
  // Fields or elements.
  [[nodiscard]] std::size_t count() const;

  friend bool operator==(ValueView a, ValueView b) { return a.bytes_ == b.bytes_; }

 private:
  explicit ValueView(std::string_view bytes) : bytes_(bytes) {}
  std::string_view bytes_;
};

struct Field {
  std::string_view name;
  ValueView value;
};

[[gnu::always_inline]] inline ValueView value_named(std::span<const Field> fields, std::string_view name) {
  for (const Field& field : fields) {
    if (same_short_text(field.name, name)) return field.value;
  }
  return {};
}

template <typename Element>
class Children {
 public:
  explicit Children(std::string_view packed) : rest_(packed) { ++*this; }
  [[nodiscard]] Children begin() const { return *this; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return done_; }
  Element operator*() const { return current_; }
  Children& operator++() {
    done_ = rest_.empty();
    if (done_) return *this;
    if constexpr (std::same_as<Element, Field>) {
      current_.name = packing::take(rest_);
      current_.value = ValueView::from_bytes(packing::take(rest_));
    } else {
      current_ = ValueView::from_bytes(packing::take(rest_));
    }
    return *this;
  }

 private:
  std::string_view rest_;
  Element current_;
  bool done_ = false;
};

inline Children<Field> ValueView::fields() const { return Children<Field>(is(Type::map) ? text() : ""); }
inline Children<ValueView> ValueView::elements() const {
  return Children<ValueView>(is(Type::list) || is_set() ? text() : "");
}

// Owns its bytes; read it through `->` or as a ValueView. The factories throw Error on what DynamoDB would refuse.
class Value {
 public:
  Value() = default;
  explicit Value(ValueView view) : bytes_(view.bytes()) {}
  [[nodiscard]] static Value from_bytes(std::string bytes);

  [[nodiscard]] static Value string(std::string_view text) { return {Type::string, text}; }
  [[nodiscard]] static Value binary(std::string_view bytes) { return {Type::binary, bytes}; }
  [[nodiscard]] static Value boolean(bool truth) { return {Type::boolean, truth ? "1" : "0"}; }
  [[nodiscard]] static Value null() { return {Type::null, ""}; }
  [[nodiscard]] static Value number(std::string_view decimal);
  [[nodiscard]] static Value integer(std::int64_t number);
  [[nodiscard]] static Value list(std::span<const Value> elements);
  // The type follows the members, which must be all S, all N or all B, distinct, and at least one.
  [[nodiscard]] static Value set(std::vector<Value> members);
  // In any order; absent values are left out, and a repeated name is an error.
  [[nodiscard]] static Value map(std::vector<Field> fields);

  [[nodiscard]] ValueView view() const { return ValueView::from_bytes(bytes_); }
  operator ValueView() const { return view(); }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  explicit operator bool() const { return !bytes_.empty(); }
  [[nodiscard]] ValueView operator[](std::string_view name) const { return view()[name]; }

  struct Arrow {
    ValueView view;
    const ValueView* operator->() const { return &view; }
  };
  Arrow operator->() const { return {view()}; }

  // The order is that of the bytes, for containers; DynamoDB's order is compare().
  friend auto operator<=>(const Value&, const Value&) = default;

 private:
  Value(Type type, std::string_view payload);
  std::string bytes_;
};

// An item is a map; a key is an item with its key attributes only.
using Item = Value;
using ItemView = ValueView;
using Key = Value;

// DynamoDB's order, which only two S, two N or two B have.
[[nodiscard]] std::partial_ordering compare(ValueView a, ValueView b);

// S as it is, N as its plain decimal, BOOL as true or false, B as base64. False for any other type.
bool append_text_form(std::string& out, ValueView value);
// The S, N or B with this text form; absent if there is none.
[[nodiscard]] Value from_text_form(std::string_view text, Type type);

}  // namespace prejoin

template <>
struct std::hash<prejoin::Value> {
  std::size_t operator()(const prejoin::Value& value) const noexcept { return hash<std::string>{}(value.bytes()); }
};
