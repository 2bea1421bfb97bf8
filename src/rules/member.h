#pragma once
#include <array>
#include <string>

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

  // The item with its captures; valid until the next item.
  [[nodiscard]] Scope scope() const { return {.subject = item_, .captures = {captures_.data(), capture_count_}}; }

 private:
  ItemView item_;
  std::array<Field, max_captures> captures_;
  std::size_t capture_count_ = 0;
  std::string capture_bytes_;
};

}  // namespace prejoin
