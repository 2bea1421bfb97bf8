#pragma once
#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "audit/spill_file.h"
#include "base/job.h"
#include "value/value.h"

namespace prejoin {

// Items to go through again, in no particular order: in memory up to a limit, and then in temporary files.
class Spool {
 public:
  struct Entry {
    ItemView item;
    std::string_view note;  // the caller's own
  };
  // The items are valid during the call. Returning false ends the replay.
  using Visit = std::function<bool(std::span<const Entry> entries, std::size_t worker)>;

  explicit Spool(std::uint64_t memory_bytes);

  // Different workers may add at once.
  void add(ItemView item, std::size_t worker, std::string_view note = {});
  [[nodiscard]] std::uint64_t size() const;

  // Neither may overlap with add(). The first uses every worker, and the second the caller's thread.
  void replay(const Visit& visit, const Job& job) const;
  void replay_in_turn(const Visit& visit, const Job& job) const;

 private:
  // A file to each worker, since writers to one file wait for each other.
  struct alignas(64) Lane {
    std::string open;
    std::uint64_t items = 0;
    std::vector<std::string> kept;
    std::vector<Extent> spilled;
    SpillFile file;
  };
  using Chunk = std::function<std::string_view(std::string& buffer)>;

  void close_chunk(Lane& lane);
  [[nodiscard]] std::vector<Chunk> chunks() const;

  std::vector<Lane> lanes_;
  std::size_t chunk_bytes_;
  std::atomic<std::int64_t> memory_left_;
};

}  // namespace prejoin
