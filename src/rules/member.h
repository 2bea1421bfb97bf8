#pragma once
#include <array>
#include <string>
#include <vector>

#include "expr/evaluate.h"
#include "rules/rules.h"

namespace prejoin {

constexpr std::size_t max_captures = 16;

// Tries items against an entity, and holds the captures of the last one that fitted. Reuse it from item to item.
class Member {
 public:
  // Whether the item fits every pattern and the entity's `where`.
  // Throws Error if it also stores an attribute named like a capture, with other text.
  bool fits(const Entity& entity, ItemView item);
  // The same without `where`.
  bool fits_patterns(const Entity& entity, ItemView item);

  // For an item that will be read many times: lists its attributes once, for the two calls below.
  void load(ItemView item);
  bool fits(const Entity& entity);
  bool fits_patterns(const Entity& entity);

  // Visits the item, or each element under `each`, that the rule's `where` lets through.
  template <typename Visit>
  void for_each_holder(const Rule& rule, Visit visit) const {
    Scope holder = scope();
    if (rule.each.empty()) {
      if (rule.where.always() || holds(rule.where, holder)) visit(rule.each, holder);
      return;
    }
    holder.item = item_;
    holder.fields = {};
    for_each_at(item_, rule.each, [&](const Path& element, ValueView value) {
      const Value key = element_key(element);
      holder.subject = value;
      holder.element_key = key;
      if (rule.where.always() || holds(rule.where, holder)) visit(element, holder);
    });
  }

  // The item with its captures; valid until the next item.
  [[nodiscard]] Scope scope() const {
    return {.subject = item_, .captures = {captures_.data(), capture_count_}, .fields = fields_};
  }

 private:
  static Value element_key(const Path& element);
  void check_stored_capture(const Entity& entity, const Field& capture, ValueView stored) const;

  ItemView item_;
  std::vector<Field> fields_;  // empty unless the item was loaded
  std::array<Field, max_captures> captures_;
  std::size_t capture_count_ = 0;
  std::array<std::string, max_captures> capture_bytes_;
  std::string text_form_;
  std::array<std::string_view, max_captures> matched_;
};

// Whether the patterns on these attributes alone, such as a key's, let the item be of the entity.
[[nodiscard]] bool may_belong(const Entity& entity, ItemView part);

}  // namespace prejoin
