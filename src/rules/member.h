#pragma once
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "rules/fault.h"
#include "rules/rules.h"

namespace prejoin {

constexpr std::size_t max_captures = 16;

// Unknown for an item that fits the patterns, but on which the entity's `where` fails, that stores an attribute named
// like a capture with other text, or whose attributes do not give its computed captures. Such an item must never be
// taken for one that is not there.
enum class Fit { no, yes, unknown };

// Tries items against an entity, and holds the captures of the last one that fitted. Reuse it from item to item.
class Member {
 public:
  // Whether the item fits every pattern and the entity's `where`.
  Fit test(const Entity& entity, ItemView item);
  // Throws Error where that is unknown.
  bool fits(const Entity& entity, ItemView item);
  // The patterns alone.
  bool fits_patterns(const Entity& entity, ItemView item);

  // For an item that will be read many times: lists its attributes once, for the two calls below.
  void load(ItemView item);
  [[gnu::always_inline]] Fit test(const Entity& entity) {
    return is_turned_away(entity) ? Fit::no : test_in_full(entity);
  }
  bool fits_patterns(const Entity& entity);

  // Why the last item's fit is unknown.
  [[nodiscard]] const std::optional<Fault>& fault() const { return fault_; }
  // That item with its captures in place of the attributes that differ from them; absent if none does.
  [[nodiscard]] Item as_captured() const;

  // Visits the item, or each element under `each`, whatever the rule's `where` says of it.
  template <typename Visit>
  void for_each_element(const Rule& rule, Visit visit) const {
    Scope holder = scope();
    if (rule.each.empty()) {
      visit(rule.each, holder);
      return;
    }
    holder.item = item_;
    holder.fields = {};
    for_each_at(item_, rule.each, [&](const Path& element, ValueView value) {
      const Value key = element_key(element);
      holder.subject = value;
      holder.element_key = key;
      visit(element, holder);
    });
  }

  // The item with its captures; valid until the next item.
  [[nodiscard]] Scope scope() const {
    return {.subject = item_, .captures = {captures_.data(), capture_count_}, .fields = fields_};
  }

 private:
  static Value element_key(const Path& element);
  Fit test_in_full(const Entity& entity);

  // Entities often share a partition, so the start of the last pattern turns most items away.
  [[gnu::always_inline]] bool is_turned_away(const Entity& entity) {
    if (entity.match.empty() || !entity.match.back().path.is_attribute() || fields_.empty()) return false;
    const auto& [path, pattern] = entity.match.back();
    if (!same_short_text(telling_.name, path.root())) telling_ = {path.root(), value_named(fields_, path.root())};
    if (!telling_.value.is(Type::string) || pattern.begins(telling_.value.text())) return false;
    fault_.reset();
    capture_count_ = 0;
    return true;
  }

  ItemView item_;
  std::optional<Fault> fault_;
  std::vector<Field> fields_;  // empty unless the item was loaded
  Field telling_;              // the last that is_turned_away() looked at
  std::array<Field, max_captures> captures_;
  std::size_t capture_count_ = 0;
  std::array<std::string, max_captures> capture_bytes_;
  std::string text_form_;
  std::array<std::string_view, max_captures> matched_;
};

// Whether the patterns on these attributes alone, such as a key's, let the item be of the entity.
[[nodiscard]] bool may_belong(const Entity& entity, ItemView part);

}  // namespace prejoin
