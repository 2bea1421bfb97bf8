#include "sql/rows.h"

#include <algorithm>

#include "base/error.h"
#include "value/packer.h"

namespace prejoin::sql {
namespace {

constexpr std::size_t max_block_rows = 2048;
constexpr std::size_t max_block_bytes = 512 << 10;

}  // namespace

BlockStore::Block BlockStore::keep(std::string_view bytes) {
  if (kept_bytes_.fetch_add(bytes.size()) + bytes.size() <= memory_bytes_) return {.held = std::string(bytes)};
  return {.extent = file_.append(bytes)};
}

std::string_view BlockStore::read(const Block& block, std::string& buffer) const {
  return block.held.empty() ? file_.read(block.extent, buffer) : block.held;
}

void Rows::Writer::add(std::span<const Entry> row) {
  std::size_t most_bytes = sizeof(Number) * (row.size() + 1);
  for (const Entry& entry : row) most_bytes += packing::most_bytes(entry.value.bytes().size());
  packing::Packer::into(block_, block_.size(), most_bytes, [&](packing::Packer& packer) {
    const auto write_number = [&](Number number) {
      packer.byte(static_cast<char>(number));
      packer.byte(static_cast<char>(number >> 8U));
    };
    for (const Entry& entry : row) {
      write_number(entry.number);
      packer.pack(entry.value.bytes());
    }
    write_number(end_of_row);
  });
  if (++count_ == max_block_rows || block_.size() >= max_block_bytes) flush();
}

void Rows::Writer::flush() {
  if (count_ == 0) return;
  BlockStore::Block block = rows_->store_->keep(block_);
  const std::scoped_lock lock(rows_->mutex_);
  rows_->blocks_.push_back(std::move(block));
  rows_->first_rows_.push_back(rows_->count() + count_);
  block_.clear();
  count_ = 0;
}

Rows::Number Rows::number_of(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (numbers_.size() == end_of_row) throw bad_input("The query has more than 65,000 columns.", "Select fewer.");
  return numbers_.try_emplace(name, static_cast<Number>(numbers_.size())).first->second;
}

std::size_t Rows::block_of(std::uint64_t row) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(first_rows_, row) - first_rows_.begin()) - 1;
}

}  // namespace prejoin::sql
