#include "rules/member.h"

#include <fmt/format.h>

#include <algorithm>

#include "value/json.h"

namespace prejoin {

bool Member::fits(const Entity& entity, ItemView item) {
  if (!fits_patterns(entity, item) || !(entity.where.always() || holds(entity.where, scope()))) return false;
  check_stored_captures(entity);
  return true;
}

bool Member::fits_patterns(const Entity& entity, ItemView item) {
  item_ = item;
  capture_count_ = 0;
  for (const auto& [path, pattern] : entity.match) {
    const ValueView value = path.is_attribute() ? item[path.root()] : value_at(item, path);
    std::string_view text = value.text();
    if (!value.is(Type::string)) {
      text_form_.clear();
      if (!append_text_form(text_form_, value)) return false;
      text = text_form_;
    }
    if (!pattern.match(text, matched_.data())) return false;
    for (std::size_t i = 0; i < pattern.captures().size(); ++i) {
      const std::string_view name = pattern.captures()[i].name;
      const std::span<const Field> earlier(captures_.data(), capture_count_);
      if (const auto same = std::ranges::find(earlier, name, &Field::name); same != earlier.end()) {
        if (same->value.text() != matched_[i]) return false;
        continue;
      }
      std::string& bytes = capture_bytes_[capture_count_];
      bytes.clear();
      bytes.push_back(static_cast<char>(Type::string));
      bytes.append(matched_[i]);
      captures_[capture_count_++] = {name, ValueView::from_bytes(bytes)};
    }
  }
  return static_cast<bool>(item);
}

void Member::check_stored_captures(const Entity& entity) const {
  for (const Field& capture : std::span(captures_.data(), capture_count_)) {
    const ValueView stored = item_[capture.name];
    if (!stored || stored == capture.value) continue;
    if (std::string text; append_text_form(text, stored) && text == capture.value.text()) continue;
    std::vector<Field> matched;
    for (const Field field : item_.fields()) {
      const auto names_it = [&](const Match& match) { return match.path.root() == field.name; };
      if (std::ranges::any_of(entity.match, names_it)) matched.push_back(field);
    }
    throw bad_input(fmt::format("The {} item {} stores {} as {:.60}, but its pattern captures {} as {:.60}.",
                                entity.name, key_text(Item::map(matched)), capture.name, plain_json(stored),
                                capture.name, plain_json(capture.value)),
                    "Give the capture another name. A rule can then check that the two agree.")
        .at(entity.place);
  }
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
