#pragma once
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "audit/spill_file.h"
#include "value/value.h"

namespace prejoin::sql {

// Keeps blocks of bytes in memory up to a limit, and the rest in a private file. Thread-safe.
class BlockStore {
 public:
  struct Block {
    std::string held{};  // empty if it is in the file
    Extent extent{};
  };

  explicit BlockStore(std::uint64_t memory_bytes) : memory_bytes_(memory_bytes) {}

  [[nodiscard]] Block keep(std::string_view bytes);
  // Points into the block or into `buffer`.
  [[nodiscard]] std::string_view read(const Block& block, std::string& buffer) const;

 private:
  std::uint64_t memory_bytes_;
  std::atomic<std::uint64_t> kept_bytes_ = 0;
  SpillFile file_;
};

// Rows of values under numbered names, in blocks that each fit one DuckDB chunk. Thread-safe, if no block is read until
// the last writer has been flushed.
class Rows {
 public:
  using Number = std::uint16_t;
  struct Entry {
    Number number;
    ValueView value;
  };

  // For one thread. Its rows keep their order.
  class Writer {
   public:
    explicit Writer(Rows& rows) : rows_(&rows) {}
    void add(std::span<const Entry> row);
    void flush();

   private:
    Rows* rows_;
    std::string block_;
    std::size_t count_ = 0;
  };

  explicit Rows(BlockStore& store) : store_(&store) {}

  // Names are numbered from 0, as they first come.
  [[nodiscard]] Number number_of(const std::string& name);
  [[nodiscard]] std::uint64_t count() const { return first_rows_.back(); }
  [[nodiscard]] std::size_t block_count() const { return blocks_.size(); }
  // Also of the block after the last.
  [[nodiscard]] std::uint64_t first_row(std::size_t block) const { return first_rows_[block]; }
  [[nodiscard]] std::size_t block_of(std::uint64_t row) const;
  // For take_row.
  [[nodiscard]] std::string_view block(std::size_t index, std::string& buffer) const {
    return store_->read(blocks_[index], buffer);
  }

  // Removes the first row from what is left of a block, and visits its entries.
  template <typename Visit>
  static void take_row(std::string_view& rest, Visit visit) {
    for (;;) {
      const auto number = static_cast<Number>(static_cast<unsigned char>(rest[0]) |
                                              static_cast<unsigned>(static_cast<unsigned char>(rest[1])) << 8U);
      rest.remove_prefix(sizeof number);
      if (number == end_of_row) return;
      visit(number, ValueView::from_bytes(packing::take(rest)));
    }
  }

 private:
  static constexpr Number end_of_row = UINT16_MAX;

  BlockStore* store_;
  std::mutex mutex_;
  std::map<std::string, Number> numbers_;
  std::vector<BlockStore::Block> blocks_;
  std::vector<std::uint64_t> first_rows_{0};
};

}  // namespace prejoin::sql
