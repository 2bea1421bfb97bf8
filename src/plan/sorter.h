#pragma once
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "audit/spill_file.h"

namespace prejoin {

// Puts records in the byte order of their keys, through a temporary file. Holds one run for each worker that adds, and
// then a thousandth of the data.
class Sorter {
 public:
  class Reader;

  explicit Sorter(std::size_t run_bytes = 32 << 20);

  // Different workers may add at once. One worker's records with equal keys stay in order.
  void add(std::string_view key, std::string_view record, std::size_t worker);
  // Ends the adding. Each reader starts at the beginning; the sorter must outlive it.
  [[nodiscard]] Reader read();

 private:
  struct Slot {
    std::array<std::uint64_t, 2> key_start;  // decides most comparisons without a visit to the bytes
    std::size_t offset;
  };
  struct Run {
    std::vector<Extent> spilled{};
    std::string tail{};
  };
  struct alignas(64) Lane {
    std::string bytes;
    std::vector<Slot> slots;
    std::vector<Run> runs;
    SpillFile file;
  };

  static void close_run(Lane& lane, bool spills);

  std::size_t run_bytes_;
  std::vector<Lane> lanes_;
};

class Sorter::Reader {
 public:
  // False at the end. The key and the record are valid until the next call.
  bool next();
  [[nodiscard]] std::string_view key() const { return cursors_[heap_.back()].key; }
  [[nodiscard]] std::string_view record() const { return cursors_[heap_.back()].record; }

 private:
  friend class Sorter;
  struct Cursor {
    const SpillFile* file;
    const Run* run;
    std::size_t chunks_read = 0;
    std::string buffer{};
    std::string_view rest{};
    std::string_view key{};
    std::string_view record{};

    bool advance();
  };

  std::vector<Cursor> cursors_;
  std::vector<std::size_t> heap_;  // of the cursors that have a record, then the current one
  std::size_t started_ = 0;
};

}  // namespace prejoin
