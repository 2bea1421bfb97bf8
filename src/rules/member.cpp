#include "rules/member.h"

#include <fmt/format.h>

#include <algorithm>

#include "value/json.h"
#include "value/packer.h"

namespace prejoin {

namespace {

bool agrees_with_capture(ValueView stored, const Field& capture) {
  if (stored == capture.value) return true;
  std::string text;
  return append_text_form(text, stored) && text == capture.value.text();
}

std::optional<Fault> computed_capture_fault(const Match& match, const Scope& scope) {
  std::string stored;
  append_text_form(stored, scope.subject_at(match.path));
  std::string reason;
  try {
    const std::optional<std::string> computed = match.pattern.fill(scope);
    if (computed == stored) return std::nullopt;
    reason = computed ? fmt::format("its attributes give {:.120}", *computed) : "an attribute in that is absent";
  } catch (const Error& error) {
    reason = error.cause();
  }
  return Fault{match.path, fmt::format("{} is not {:.120}: {}", match.path.text(), match.pattern.text(), reason)};
}

}  // namespace

Fit Member::test(const Entity& entity, ItemView item) {
  item_ = item;
  fields_.clear();
  return test_in_full(entity);
}

bool Member::fits(const Entity& entity, ItemView item) {
  const Fit fit = test(entity, item);
  if (!fault_) return fit == Fit::yes;
  std::vector<Field> matched;
  for (const Field field : item_.fields()) {
    const auto names_it = [&](const Match& match) { return match.path.root() == field.name; };
    if (std::ranges::any_of(entity.match, names_it)) matched.push_back(field);
  }
  throw bad_input(reason_in_item(entity.name, Item::map(matched), fault_->reason),
                  "Correct the item, or the entity. `prejoin audit` lists every such item.")
      .at(entity.place);
}

bool Member::fits_patterns(const Entity& entity, ItemView item) {
  item_ = item;
  fields_.clear();
  return fits_patterns(entity);
}

void Member::load(ItemView item) {
  item_ = item;
  capture_count_ = 0;
  fault_.reset();
  fields_.clear();
  telling_ = {};
  for (const auto [name, value] : item.fields()) fields_.emplace_back(name, value);
}

Fit Member::test_in_full(const Entity& entity) {
  if (!fits_patterns(entity)) return Fit::no;
  try {
    if (!entity.where.always() && !holds(entity.where, scope())) return Fit::no;
  } catch (const Error& error) {
    fault_ = fault_in("where", entity.where, scope(), error.cause());
    return Fit::unknown;
  }
  for (const Field& capture : std::span(captures_).first(capture_count_)) {
    const ValueView stored = fields_.empty() ? item_[capture.name] : value_named(fields_, capture.name);
    if (!stored || agrees_with_capture(stored, capture)) continue;
    fault_ = Fault{Path::attribute(capture.name),
                   fmt::format("{} differs from its capture: it is stored as {:.60}, and captured as {:.60}",
                               capture.name, typed_json(stored), plain_json(capture.value))};
    return Fit::unknown;
  }
  if (entity.computed_from.empty()) return Fit::yes;
  for (const Match& match : entity.match) {
    if (match.pattern.has_computed_capture()) fault_ = computed_capture_fault(match, scope());
    if (fault_) return Fit::unknown;
  }
  return Fit::yes;
}

bool Member::fits_patterns(const Entity& entity) {
  fault_.reset();
  capture_count_ = 0;
  for (const auto& [path, pattern] : entity.match) {
    const ValueView value =
        fields_.empty() || !path.is_attribute() ? value_at(item_, path) : value_named(fields_, path.root());
    std::string_view text = value.text();
    if (!value.is(Type::string)) {
      text_form_.clear();
      if (!append_text_form(text_form_, value)) return false;
      text = text_form_;
    }
    if (!pattern.match(text, matched_.data())) return false;
    for (std::size_t i = 0; i < pattern.captures().size(); ++i) {
      if (pattern.has_computed_capture() && pattern.captures()[i].computed()) continue;
      const std::string_view name = pattern.captures()[i].name;
      const std::string_view captured = matched_[i];
      if (const ValueView earlier = value_named({captures_.data(), capture_count_}, name)) {
        if (earlier.text() != captured) return false;
        continue;
      }
      std::string& bytes = capture_bytes_[capture_count_];
      packing::Packer::into(bytes, 0, 1 + captured.size(), [&](packing::Packer& packer) {
        packer.byte(static_cast<char>(Type::string));
        packer.bytes(captured);
      });
      captures_[capture_count_++] = {name, ValueView::from_bytes(bytes)};
    }
  }
  return static_cast<bool>(item_);
}

Item Member::as_captured() const {
  Item captured;
  for (const Field& capture : scope().captures) {
    const ValueView stored = scope().attribute(capture.name);
    if (!stored || agrees_with_capture(stored, capture)) continue;
    captured = with_value_at(captured ? captured.view() : item_, Path::attribute(capture.name), capture.value);
  }
  return captured;
}

Value Member::element_key(const Path& element) {
  const Step& last = element.steps.back();
  return last.kind == Step::Kind::name ? Value::string(last.name)
                                       : Value::integer(static_cast<std::int64_t>(last.index));
}

bool may_belong(const Entity& entity, ItemView part) {
  std::array<std::string_view, max_captures> captured;
  return std::ranges::all_of(entity.match, [&](const Match& match) {
    std::string text;
    const ValueView value = value_at(part, match.path);
    return !value || (append_text_form(text, value) && match.pattern.match(text, captured.data()));
  });
}

}  // namespace prejoin
