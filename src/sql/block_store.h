#pragma once
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "audit/spill_file.h"

namespace prejoin::sql {

// Keeps blocks of bytes in memory up to a limit, and the rest in a private file. Thread-safe.
class BlockStore {
 public:
  struct Block {
    std::string held{};  // empty if it is in the file
    Extent extent{};
  };

  explicit BlockStore(std::uint64_t memory_bytes) : memory_bytes_(memory_bytes) {}

  [[nodiscard]] Block keep(std::string_view bytes) {
    if (kept_bytes_.fetch_add(bytes.size()) + bytes.size() <= memory_bytes_) return {.held = std::string(bytes)};
    return {.extent = file_.append(bytes)};
  }
  // Points into the block or into `buffer`.
  [[nodiscard]] std::string_view read(const Block& block, std::string& buffer) const {
    return block.held.empty() ? file_.read(block.extent, buffer) : block.held;
  }

 private:
  std::uint64_t memory_bytes_;
  std::atomic<std::uint64_t> kept_bytes_ = 0;
  SpillFile file_;
};

}  // namespace prejoin::sql
