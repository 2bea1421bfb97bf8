#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "audit/spill_file.h"
#include "base/job.h"
#include "rules/sources.h"

namespace prejoin {

// The summary of the sources behind each reference of some rules. It is split by hash, and a part that outgrows its
// share of the memory moves to disk, where a lookup is one read. Fold, seal, then find. Workers may fold, or find, at
// once.
class SourceIndex {
 public:
  SourceIndex(const Rules& rules, std::uint64_t memory_bytes);
  ~SourceIndex();

  void fold(const Rule& rule, ValueView ref, std::string_view summary, std::size_t worker);
  void seal(const Job& job);
  // Empty for a reference with no sources. The result may be in the buffer.
  [[nodiscard]] std::string_view find(const Rule& rule, ValueView ref, std::string& buffer) const;

  // A large index is far from the processor. Before finding a few dozen references, call approach() for each and then
  // draw_near() for each result, so that all their waits for memory overlap.
  [[nodiscard]] std::uint64_t approach(const Rule& rule, ValueView ref) const;
  void draw_near(std::uint64_t approached) const;

 private:
  struct Part;

  void flush(std::string& pending, Part& part);
  void move_to_disk(Part& part);

  const Rules* rules_;
  std::vector<Part> parts_;
  std::vector<std::string> pending_;  // by worker, then part: entries that will be folded together, under one lock
  std::uint64_t part_bytes_;
  SpillFile runs_;
  SpillFile buckets_;
};

}  // namespace prejoin
