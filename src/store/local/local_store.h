#pragma once
#include <cstdint>
#include <memory>
#include <string>

#include "store/store.h"

namespace prejoin {

struct LocalStoreOptions {
  bool create = false;  // otherwise a missing file is an error
  // How many of each table's latest changes its stream keeps, at least.
  std::uint64_t retained_changes = 100'000;
};

// The embedded store: one SQLite file, which several processes may use at once, or ":memory:", which needs no `create`.
// Its indexes never lag. A table created with a stream_view keeps a log of its changes; `watch` starts one for others.
[[nodiscard]] std::unique_ptr<Store> open_local_store(const std::string& path, const LocalStoreOptions& options = {});

}  // namespace prejoin
