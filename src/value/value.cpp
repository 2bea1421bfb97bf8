#include "value/value.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"
#include "base/text.h"
#include "value/number.h"
#include "value/packer.h"

namespace prejoin {
namespace {

constexpr std::array<std::pair<Type, std::string_view>, 10> type_names{{
    {Type::string, "S"},
    {Type::number, "N"},
    {Type::map, "M"},
    {Type::list, "L"},
    {Type::boolean, "BOOL"},
    {Type::null, "NULL"},
    {Type::binary, "B"},
    {Type::string_set, "SS"},
    {Type::number_set, "NS"},
    {Type::binary_set, "BS"},
}};

Type set_of(Type member) {
  if (member == Type::string) return Type::string_set;
  if (member == Type::number) return Type::number_set;
  return member == Type::binary ? Type::binary_set : Type::absent;
}

}  // namespace

std::string_view type_name(Type type) {
  for (const auto& [candidate, name] : type_names) {
    if (candidate == type) return name;
  }
  return "absent";
}

std::optional<Type> type_named(std::string_view name) {
  for (const auto& [type, candidate] : type_names) {
    if (candidate == name) return type;
  }
  return std::nullopt;
}

double ValueView::to_double() const {
  double number = 0;
  if (is(Type::number)) std::from_chars(text().begin(), text().end(), number);
  return number;
}

ValueView ValueView::operator[](std::string_view name) const {
  for (const Field field : fields()) {
    if (same_short_text(field.name, name)) return field.value;
  }
  return {};
}

ValueView ValueView::at(std::size_t index) const {
  for (const ValueView element : elements()) {
    if (index-- == 0) return element;
  }
  return {};
}

std::size_t ValueView::count() const {
  std::size_t count = 0;
  for ([[maybe_unused]] const Field field : fields()) ++count;
  for ([[maybe_unused]] const ValueView element : elements()) ++count;
  return count;
}

Value::Value(Type type, std::string_view payload) {
  bytes_.reserve(payload.size() + 1);
  bytes_.push_back(static_cast<char>(type));
  bytes_.append(payload);
}

Value Value::from_bytes(std::string bytes) {
  Value value;
  value.bytes_ = std::move(bytes);
  return value;
}

Value Value::number(std::string_view decimal) {
  Value value(Type::number, "");
  decimal::append_normalized(value.bytes_, decimal);
  return value;
}

Value Value::integer(std::int64_t number) {
  const fmt::format_int digits(number);
  return {Type::number, {digits.data(), digits.size()}};
}

Value Value::list(std::span<const Value> elements) {
  Value value(Type::list, "");
  for (const Value& element : elements) packing::append(value.bytes_, element.bytes_);
  return value;
}

Value Value::set(std::vector<Value> members) {
  if (members.empty()) throw bad_input("A set cannot be empty.", "Leave the attribute out, or use a list.");
  const Type type = members.front()->type();
  if (set_of(type) == Type::absent ||
      !std::ranges::all_of(members, [&](ValueView member) { return member.is(type); })) {
    throw bad_input("A set holds only text, only numbers or only binary.", "Use a list for other values.");
  }
  std::ranges::sort(members, [](ValueView a, ValueView b) { return compare(a, b) < 0; });
  if (const auto repeated = std::ranges::adjacent_find(members); repeated != members.end()) {
    std::string text;
    append_text_form(text, *repeated);
    throw bad_input(fmt::format("A set holds \"{:.60}\" twice.", text), "Remove the repeat, or use a list.");
  }
  Value value = list(members);
  value.bytes_.front() = static_cast<char>(set_of(type));
  return value;
}

Value Value::map(std::vector<Field> fields) {
  std::erase_if(fields, [](const Field& field) { return !field.value; });
  std::ranges::sort(fields, {}, &Field::name);
  if (const auto repeated = std::ranges::adjacent_find(fields, {}, &Field::name); repeated != fields.end()) {
    throw bad_input(fmt::format("The name \"{:.60}\" appears twice.", repeated->name), "Keep one of them.");
  }
  std::size_t most = 1;
  for (const Field& field : fields)
    most += packing::most_bytes(field.name.size()) + packing::most_bytes(field.value.bytes().size());
  Value value;
  packing::Packer::into(value.bytes_, 0, most, [&](packing::Packer& packer) {
    packer.byte(static_cast<char>(Type::map));
    for (const Field& field : fields) {
      packer.pack(field.name);
      packer.pack(field.value.bytes());
    }
  });
  return value;
}

std::partial_ordering compare(ValueView a, ValueView b) {
  if (a.type() != b.type()) return std::partial_ordering::unordered;
  if (a.is(Type::number)) return decimal::compare(a.text(), b.text());
  if (a.is(Type::string) || a.is(Type::binary)) return a.text() <=> b.text();
  return std::partial_ordering::unordered;
}

bool append_text_form(std::string& out, ValueView value) {
  switch (value.type()) {
    case Type::string:
    case Type::number:
      out += value.text();
      return true;
    case Type::boolean:
      out += value.is_true() ? "true" : "false";
      return true;
    case Type::binary:
      out += to_base64(value.text());
      return true;
    default:
      return false;
  }
}

Value from_text_form(std::string_view text, Type type) {
  Value value;
  if (type == Type::string) return Value::string(text);
  if (type == Type::number && decimal::is_valid(text)) value = Value::number(text);
  if (type == Type::binary) {
    if (const auto bytes = from_base64(text)) value = Value::binary(*bytes);
  }
  std::string again;
  return append_text_form(again, value) && again == text ? value : Value();
}

}  // namespace prejoin
