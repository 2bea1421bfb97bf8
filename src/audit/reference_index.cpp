#include "audit/reference_index.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <utility>

#include "base/parallel.h"
#include "value/packer.h"

namespace prejoin {
namespace {

constexpr unsigned index_part_bits = 8;
constexpr std::uint64_t largest_part_bytes = std::uint64_t{1} << 30;  // offsets within a part have 32 bits
constexpr std::size_t entries_per_bucket = 8;
constexpr std::uint64_t most_pending_bytes = 2 << 10;

struct IndexKey {
  std::uint32_t rule;
  std::string_view ref;
  std::uint32_t tag;  // the low half of its hash
};

std::size_t part_of_hash(std::uint64_t hash) { return hash >> (64 - index_part_bits); }

IndexKey index_key(const Rule& rule, ValueView ref, std::uint64_t hash) {
  return {static_cast<std::uint32_t>(rule.index), ref.bytes(), static_cast<std::uint32_t>(hash)};
}

// In memory and on disk alike: the head, the reference, then the summary with room to grow.
class IndexEntry {
 public:
  explicit IndexEntry(const char* start) : start_(start) { std::memcpy(&head_, start, sizeof head_); }

  // Removes the first from `entries`.
  static IndexEntry take(std::string_view& entries) {
    const IndexEntry first(&entries.front());
    entries.remove_prefix(first.bytes().size());
    return first;
  }

  static void append(std::string& out, const IndexKey& key, std::string_view summary, std::size_t spare) {
    const std::size_t room = summary.size() + spare;
    packing::Packer::into(out, out.size(), sizeof(Head) + key.ref.size() + room, [&](packing::Packer& packer) {
      for (const std::size_t number :
           {std::size_t{key.tag}, std::size_t{key.rule}, key.ref.size(), summary.size(), room})
        packer.plain(static_cast<std::uint32_t>(number));
      packer.bytes(key.ref);
      packer.bytes(summary);
      for (; spare > 0; --spare) packer.byte('\0');
    });
  }

  // False if there is no room.
  static bool overwrite(char* start, std::string_view summary) {
    Head head = IndexEntry(start).head_;
    if (summary.size() > head.room) return false;
    head.summary = static_cast<std::uint32_t>(summary.size());
    std::memcpy(start, &head, sizeof head);
    std::ranges::copy(summary, start + sizeof head + head.ref);
    return true;
  }

  [[nodiscard]] bool has(const IndexKey& key) const {
    return head_.rule == key.rule && same_short_text(ref(), key.ref);
  }
  [[nodiscard]] IndexKey key() const { return {head_.rule, ref(), head_.tag}; }
  [[nodiscard]] std::string_view summary() const { return {ref().end(), head_.summary}; }
  [[nodiscard]] std::string_view bytes() const { return {start_, sizeof head_ + head_.ref + head_.room}; }

 private:
  struct Head {
    std::uint32_t tag;
    std::uint32_t rule;
    std::uint32_t ref;  // this and the rest are sizes
    std::uint32_t summary;
    std::uint32_t room;
  };

  [[nodiscard]] std::string_view ref() const { return {start_ + sizeof head_, head_.ref}; }

  const char* start_;
  Head head_{};
};

// Open addressing over entries that lie side by side in one buffer.
class SummaryTable {
 public:
  void fold_all(const Rules& rules, ReferenceIndex::Merge merge, std::string_view entries) {
    constexpr std::size_t fetched_together = 32;
    std::array<std::uint32_t, fetched_together> tags{};
    while (!entries.empty()) {
      std::size_t count = 0;
      for (std::string_view ahead = entries; !ahead.empty() && count < tags.size(); ++count) {
        tags[count] = IndexEntry::take(ahead).key().tag;
        prefetch_slot(tags[count]);
      }
      for (std::size_t i = 0; i < count; ++i) prefetch_entry(tags[i]);
      for (; count > 0; --count) {
        const IndexEntry next = IndexEntry::take(entries);
        const IndexKey key = next.key();
        fold(rules.rules()[key.rule], merge, key, next.summary());
      }
    }
  }

  void prefetch_slot(std::uint32_t tag) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[tag & (slots_.size() - 1)]);
  }

  void prefetch_entry(std::uint32_t tag) const {
    if (slots_.empty()) return;
    const Slot slot = slots_[probe(tag, [](Slot /*tagged*/) { return true; })];
    if (slot.empty()) return;
    for (const std::size_t ahead : {0, 64, 128})
      __builtin_prefetch(&entries_[std::min(slot.offset + ahead, entries_.size())]);
  }

  [[nodiscard]] std::string_view find(const IndexKey& key) const {
    if (slots_.empty()) return {};
    const Slot slot = slots_[position_of(key)];
    return slot.empty() ? std::string_view() : entry(slot).summary();
  }

  // In one sweep, which is many times quicker than a miss for each entry.
  void bring_into_cache() const {
    constexpr std::size_t line = 64;
    for (std::size_t at = 0; at < slots_.size(); at += line / sizeof(Slot)) __builtin_prefetch(&slots_[at]);
    for (std::size_t at = 0; at < entries_.size(); at += line) __builtin_prefetch(&entries_[at]);
  }

  [[nodiscard]] std::size_t memory_bytes() const { return entries_.capacity() + (slots_.size() * sizeof(Slot)); }
  [[nodiscard]] std::size_t count() const { return count_; }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Slot slot : slots_) {
      if (!slot.empty()) visit(entry(slot));
    }
  }

  // Empties the table, visiting each entry in the order of their tags.
  template <typename Visit>
  void drain(Visit visit) {
    std::erase_if(slots_, [](Slot slot) { return slot.empty(); });
    std::ranges::sort(slots_, {}, &Slot::tag);
    for (const Slot slot : slots_) visit(slot.tag, entry(slot).bytes());
    std::vector<Slot>().swap(slots_);
    std::string().swap(entries_);
    count_ = 0;
  }

 private:
  struct Slot {
    std::uint32_t tag = 0;
    std::uint32_t offset = UINT32_MAX;
    [[nodiscard]] bool empty() const { return offset == UINT32_MAX; }
  };

  [[nodiscard]] IndexEntry entry(Slot slot) const { return IndexEntry(&entries_[slot.offset]); }

  // The position of the first slot with this tag that is accepted, or of the empty one that ends the search.
  template <typename Accept>
  [[nodiscard]] std::size_t probe(std::uint32_t tag, Accept accept) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t position = tag & mask;; position = (position + 1) & mask) {
      const Slot slot = slots_[position];
      if (slot.empty() || (slot.tag == tag && accept(slot))) return position;
    }
  }

  [[nodiscard]] std::size_t position_of(const IndexKey& key) const {
    return probe(key.tag, [&](Slot slot) { return entry(slot).has(key); });
  }

  void fold(const Rule& rule, ReferenceIndex::Merge merge, const IndexKey& key, std::string_view summary) {
    if (count_ * 2 >= slots_.size()) grow();
    Slot& slot = slots_[position_of(key)];
    if (slot.empty()) {
      ++count_;
      slot = append(key, summary, 0);
      return;
    }
    merged_ = entry(slot).summary();
    merge(rule, merged_, summary);
    if (!IndexEntry::overwrite(&entries_[slot.offset], merged_)) slot = append(key, merged_, merged_.size() / 4);
  }

  Slot append(const IndexKey& key, std::string_view summary, std::size_t spare) {
    if (entries_.size() >= UINT32_MAX) {
      throw bad_input("The sources of these rules come to more than a terabyte.", "Audit fewer at once, with --rule.");
    }
    const Slot slot{key.tag, static_cast<std::uint32_t>(entries_.size())};
    IndexEntry::append(entries_, key, summary, spare);
    return slot;
  }

  void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(std::max<std::size_t>(8, slots_.size() * 2)));
    for (const Slot slot : old) {
      if (!slot.empty()) slots_[probe(slot.tag, [](Slot /*taken*/) { return false; })] = slot;
    }
  }

  std::vector<Slot> slots_;
  std::string entries_;
  std::size_t count_ = 0;
  Summary merged_;
};

std::size_t bucket_of(std::uint32_t tag, std::size_t buckets) { return (std::uint64_t{tag} * buckets) >> 32; }

}  // namespace

struct alignas(64) ReferenceIndex::Part {
  SummaryTable table;
  // Once the part is on disk: where each bucket starts, and where the last ends.
  std::vector<std::uint64_t> bucket_bounds;
  std::mutex mutex;
  std::vector<Extent> runs;  // what the table held each time that it was full

  std::string_view find(const IndexKey& key, const SpillFile& buckets, std::string& buffer) const {
    if (bucket_bounds.empty()) return table.find(key);
    const std::size_t bucket = bucket_of(key.tag, bucket_bounds.size() - 1);
    const std::uint64_t start = bucket_bounds[bucket];
    for (auto rest = buckets.read({start, bucket_bounds[bucket + 1] - start}, buffer); !rest.empty();) {
      if (const IndexEntry entry = IndexEntry::take(rest); entry.has(key)) return entry.summary();
    }
    return {};
  }
};

ReferenceIndex::ReferenceIndex(const Rules& rules, Merge merge, std::uint64_t memory_bytes)
    : rules_(&rules),
      merge_(merge),
      parts_(std::size_t{1} << index_part_bits),
      pending_(worker_count() * parts_.size()),
      part_bytes_(std::min(largest_part_bytes, memory_bytes >> index_part_bits)) {}

ReferenceIndex::~ReferenceIndex() = default;

std::uint64_t ReferenceIndex::hash_of(const Rule& rule, ValueView ref) {
  return XXH3_64bits(ref.bytes().data(), ref.bytes().size()) + (rule.index * 0x9e3779b97f4a7c15);
}

void ReferenceIndex::fold(const Rule& rule, ValueView ref, std::string_view summary, std::size_t worker) {
  const std::uint64_t hash = hash_of(rule, ref);
  std::string& pending = pending_[(worker * parts_.size()) + part_of_hash(hash)];
  IndexEntry::append(pending, index_key(rule, ref, hash), summary, 0);
  if (pending.size() >= std::min(most_pending_bytes, part_bytes_)) flush(pending, parts_[part_of_hash(hash)]);
}

void ReferenceIndex::flush(std::string& pending, Part& part) {
  const std::scoped_lock lock(part.mutex);
  part.table.fold_all(*rules_, merge_, pending);
  pending.clear();
  if (part.table.memory_bytes() <= part_bytes_) return;
  std::string run;
  part.table.drain([&](std::uint32_t /*tag*/, std::string_view entry) { run += entry; });
  part.runs.push_back(runs_.append(run));
}

void ReferenceIndex::seal(const Job& job) {
  for (std::size_t at = 0; at < pending_.size(); ++at) flush(pending_[at], parts_[at % parts_.size()]);
  pending_ = {};
  // One at a time, since each is whole in memory for a moment.
  for (Part& part : parts_) {
    job.check_stop();
    if (!part.runs.empty()) move_to_disk(part);
  }
}

void ReferenceIndex::move_to_disk(Part& part) {
  std::string bytes;
  for (const Extent run : part.runs) part.table.fold_all(*rules_, merge_, runs_.read(run, bytes));
  const std::size_t buckets = (part.table.count() / entries_per_bucket) + 1;
  bytes.clear();
  part.bucket_bounds.reserve(buckets + 1);
  part.table.drain([&](std::uint32_t tag, std::string_view entry) {
    part.bucket_bounds.resize(bucket_of(tag, buckets) + 1, bytes.size());
    bytes += entry;
  });
  part.bucket_bounds.resize(buckets + 1, bytes.size());
  const std::uint64_t start = buckets_.append(bytes).offset;
  for (std::uint64_t& bound : part.bucket_bounds) bound += start;
}

void ReferenceIndex::for_each_not_in(const ReferenceIndex& other, const RuleSet& rules, const Visit& visit,
                                     const Job& job) const {
  run_in_parallel(parts_.size(), [&](std::size_t number, std::size_t worker) {
    job.check_stop();
    const Part& part = parts_[number];
    const Part& others = other.parts_[number];
    std::string room;
    const auto visit_entry = [&](const IndexEntry& entry) {
      const IndexKey key = entry.key();
      const Rule& rule = rules_->rules()[key.rule];
      if (rules.has(rule) && others.find(key, other.buckets_, room).empty())
        visit(rule, ValueView::from_bytes(key.ref), worker);
    };
    part.table.bring_into_cache();
    others.table.bring_into_cache();
    part.table.for_each(visit_entry);
    if (part.bucket_bounds.empty()) return;
    std::string buffer;
    const Extent all{part.bucket_bounds.front(), part.bucket_bounds.back() - part.bucket_bounds.front()};
    for (std::string_view rest = buckets_.read(all, buffer); !rest.empty();) visit_entry(IndexEntry::take(rest));
  });
}

std::string_view ReferenceIndex::find(const Rule& rule, ValueView ref, std::string& buffer) const {
  const std::uint64_t hash = hash_of(rule, ref);
  return parts_[part_of_hash(hash)].find(index_key(rule, ref, hash), buckets_, buffer);
}

void ReferenceIndex::approach(std::uint64_t hash) const {
  parts_[part_of_hash(hash)].table.prefetch_slot(static_cast<std::uint32_t>(hash));
}

void ReferenceIndex::draw_near(std::uint64_t hash) const {
  parts_[part_of_hash(hash)].table.prefetch_entry(static_cast<std::uint32_t>(hash));
}

}  // namespace prejoin
