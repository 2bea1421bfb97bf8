#include "rules/member.h"

#include <fmt/format.h>

#include <algorithm>

#include "value/json.h"
#include "value/packer.h"

namespace prejoin {

bool Member::fits(const Entity& entity, ItemView item) {
  item_ = item;
  fields_.clear();
  return fits(entity);
}

bool Member::fits_patterns(const Entity& entity, ItemView item) {
  item_ = item;
  fields_.clear();
  return fits_patterns(entity);
}

void Member::load(ItemView item) {
  item_ = item;
  capture_count_ = 0;
  fields_.clear();
  for (const Field field : item.fields()) fields_.push_back(field);
}

bool Member::fits(const Entity& entity) {
  if (!fits_patterns(entity) || !(entity.where.always() || holds(entity.where, scope()))) return false;
  for (const Field& capture : scope().captures) {
    if (const ValueView stored = scope().attribute(capture.name)) check_stored_capture(entity, capture, stored);
  }
  return true;
}

bool Member::fits_patterns(const Entity& entity) {
  capture_count_ = 0;
  const Scope whole{.subject = item_, .fields = fields_};
  for (const auto& [path, pattern] : entity.match) {
    const ValueView value = whole.subject_at(path);
    std::string_view text = value.text();
    if (!value.is(Type::string)) {
      text_form_.clear();
      if (!append_text_form(text_form_, value)) return false;
      text = text_form_;
    }
    if (!pattern.match(text, matched_.data())) return false;
    for (std::size_t i = 0; i < pattern.captures().size(); ++i) {
      const std::string_view name = pattern.captures()[i].name;
      const std::string_view captured = matched_[i];
      if (const ValueView earlier = value_named(scope().captures, name)) {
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

void Member::check_stored_capture(const Entity& entity, const Field& capture, ValueView stored) const {
  if (stored == capture.value) return;
  if (std::string text; append_text_form(text, stored) && text == capture.value.text()) return;
  std::vector<Field> matched;
  for (const Field field : item_.fields()) {
    const auto names_it = [&](const Match& match) { return match.path.root() == field.name; };
    if (std::ranges::any_of(entity.match, names_it)) matched.push_back(field);
  }
  throw bad_input(fmt::format("The {} item {} stores {} as {:.60}, but its pattern captures {} as {:.60}.", entity.name,
                              key_text(Item::map(matched)), capture.name, plain_json(stored), capture.name,
                              plain_json(capture.value)),
                  "Give the capture another name. A rule can then check that the two agree.")
      .at(entity.place);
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
