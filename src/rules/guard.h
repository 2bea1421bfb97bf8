#pragma once
#include <vector>

#include "base/job.h"
#include "rules/mutation.h"

namespace prejoin {

// The values of one stored item that a decision rests on, as a condition that they are all still there.
class Guard {
 public:
  // `item` is as it was read, and must outlive the guard.
  Guard(const TableSchema& table, ItemView item) : table_(&table), item_(item) {}

  // With wildcards, every value that it reaches and the number of them.
  void add(const Path& path);
  // The value that it replaces, and all that went into it.
  void add(const Mutation& change);
  // All that the rule reads and writes on a holder, whether or not it found anything wrong.
  void add_holder_side(const Rule& rule);
  void add_source_side(const Rule& rule);

  // Guards whole containers in place of the values more than `depth` steps down.
  void coarsen(std::size_t depth);
  // Of the longest path guarded; at least 1.
  [[nodiscard]] std::size_t depth() const;
  // False if the condition would certainly be too long, which is quicker to tell than to build it.
  [[nodiscard]] bool may_fit();
  // Includes that the item exists, or for an absent item that it does not.
  [[nodiscard]] Expr condition();

 private:
  const TableSchema* table_;
  ItemView item_;
  std::vector<Path> values_;
  std::vector<Path> sizes_;
  std::vector<Path> types_;
};

// Tests that the value at the path has the size of this list or map, and the type of this value.
[[nodiscard]] Expr has_size(const Path& path, ValueView container);
[[nodiscard]] Expr has_type(const Path& path, ValueView value);

// Sorts the paths, and drops those at or inside another.
void keep_outermost(std::vector<Path>& paths);

}  // namespace prejoin
