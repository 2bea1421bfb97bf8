#pragma once
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "audit/spill_file.h"
#include "base/job.h"
#include "rules/rule_set.h"
#include "rules/sources.h"

namespace prejoin {

// One value for each reference of some rules, such as the summary of its sources. It is split by hash, and a part that
// outgrows its share of the memory moves to disk, where a lookup is one read. Fold, seal, then find. Workers may fold,
// or find, at once.
class ReferenceIndex {
 public:
  // Must give the same in any order.
  using Merge = void (*)(const Rule& rule, std::string& into, std::string_view other);
  using Visit = std::function<void(const Rule& rule, ValueView ref, std::size_t worker)>;

  ReferenceIndex(const Rules& rules, Merge merge, std::uint64_t memory_bytes);
  ~ReferenceIndex();

  void fold(const Rule& rule, ValueView ref, std::string_view summary, std::size_t worker) {
    add(rule, ref, false, summary, worker);
  }
  // A mark is one bit beside the value, such as that the reference has a holder.
  void mark(const Rule& rule, ValueView ref, std::size_t worker) { add(rule, ref, true, {}, worker); }
  void seal(const Job& job);
  // Uses every worker.
  void for_each_unmarked(const RuleSet& rules, const Visit& visit, const Job& job) const;
  [[nodiscard]] bool is_marked(const Rule& rule, ValueView ref, std::string& buffer) const;
  // Empty for a reference that was never folded. The result may be in the buffer.
  [[nodiscard]] std::string_view find(const Rule& rule, ValueView ref, std::string& buffer) const;

  // A large index is far from the processor. Before finding a few dozen references, call approach() with the hash of
  // each and then draw_near() with the same, so that all their waits for memory overlap. Until it is sealed they do
  // nothing, since another worker may be folding.
  [[nodiscard]] static std::uint64_t hash_of(const Rule& rule, ValueView ref);
  void approach(std::uint64_t hash) const;
  void draw_near(std::uint64_t hash) const;

 private:
  struct Part;

  void add(const Rule& rule, ValueView ref, bool marked, std::string_view summary, std::size_t worker);
  void flush(std::string& pending, Part& part);
  void move_to_disk(Part& part);

  const Rules* rules_;
  Merge merge_;
  std::vector<Part> parts_;
  std::vector<std::string> pending_;  // by worker, then part: entries that will be folded together, under one lock
  std::uint64_t part_bytes_;
  SpillFile runs_;
  SpillFile buckets_;
  bool sealed_ = false;
};

}  // namespace prejoin
