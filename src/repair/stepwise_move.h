#pragma once
#include <span>
#include <vector>

#include "repair/guarded_write.h"

namespace prejoin {

struct StepwiseMove {
  const RuledTable* table;
  const GuardedWrite* move;
  bool is_put_already = false;
  bool is_edit = false;  // then an item that comes under the old key afterwards is another, and no newer version
};

// For a table that takes no transactions: puts each item under its new key, and only then deletes it under the old. If
// it has changed there meanwhile, the new one is taken away again. Returns the results that a transaction would have,
// except that an edit's put is written and its delete fails if someone else deletes the item meanwhile.
[[nodiscard]] std::vector<std::vector<WriteResult>> move_stepwise(Store& store, std::span<const StepwiseMove> moves,
                                                                  const Job& job);

}  // namespace prejoin
