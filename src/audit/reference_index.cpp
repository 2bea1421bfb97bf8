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
constexpr std::size_t cache_line_bytes = 64;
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

// In memory and on disk alike: the tag, then the rule with the mark as its lowest bit, the reference and a room,
// packed. The room holds the summary, packed too, and may leave it space to grow.
class IndexEntry {
 public:
  // Removes the first from `entries`.
  [[gnu::always_inline]] static IndexEntry take(std::string_view& entries) {
    IndexEntry first;
    const std::string_view all = entries;
    std::memcpy(&first.key_.tag, &entries.front(), sizeof first.key_.tag);
    entries.remove_prefix(sizeof first.key_.tag);
    const std::size_t rule_and_mark = packing::take_length(entries);
    first.key_.rule = static_cast<std::uint32_t>(rule_and_mark / 2);
    first.marked_ = rule_and_mark % 2 == 1;
    first.key_.ref = packing::take(entries);
    first.room_ = packing::take(entries);
    first.bytes_ = {all.begin(), entries.begin()};
    return first;
  }

  static void append(std::string& out, const IndexKey& key, bool marked, std::string_view summary, std::size_t spare) {
    constexpr std::size_t most_framing = 32;
    const std::size_t most = most_framing + key.ref.size() + summary.size() + spare;
    packing::Packer::into(out, out.size(), most, [&](packing::Packer& packer) {
      packer.plain(key.tag);
      packer.length((std::size_t{key.rule} * 2) + (marked ? 1 : 0));
      packer.pack(key.ref);
      packer.length(packing::packed_size(summary.size()) + spare);
      packer.pack(summary);
      for (; spare > 0; --spare) packer.byte('\0');
    });
  }

  // For both, `entries` has this one.
  void mark(std::string& entries) const { entries[bytes_.begin() + sizeof key_.tag - entries.data()] |= 1; }
  // False if there is no room.
  bool overwrite(std::string& entries, std::string_view summary) const {
    if (packing::packed_size(summary.size()) > room_.size()) return false;
    packing::Packer(&entries[room_.begin() - entries.data()]).pack(summary);
    return true;
  }

  [[nodiscard]] bool has(const IndexKey& key) const {
    return key_.rule == key.rule && same_short_text(key_.ref, key.ref);
  }
  [[nodiscard]] bool marked() const { return marked_; }
  [[nodiscard]] const IndexKey& key() const { return key_; }
  [[nodiscard]] std::string_view summary() const {
    std::string_view rest = room_;
    return packing::take(rest);
  }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  IndexKey key_{};
  bool marked_ = false;
  std::string_view room_;
  std::string_view bytes_;
};

// Open addressing over entries that lie side by side in one buffer.
class SummaryTable {
 public:
  void fold_all(const Rules& rules, ReferenceIndex::Merge merge, std::string_view entries) {
    std::array<IndexEntry, 32> together;
    while (!entries.empty()) {
      std::size_t count = 0;
      for (; !entries.empty() && count < together.size(); ++count) {
        together[count] = IndexEntry::take(entries);
        prefetch_slot(together[count].key().tag);
      }
      for (const IndexEntry& next : std::span(together).first(count)) prefetch_entry(next.key().tag);
      for (const IndexEntry& next : std::span(together).first(count)) fold(rules.rules()[next.key().rule], merge, next);
    }
  }

  void prefetch_slot(std::uint32_t tag) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[tag & (slots_.size() - 1)]);
  }

  void prefetch_entry(std::uint32_t tag) const {
    if (slots_.empty()) return;
    const Slot slot = slots_[probe(tag, [](Slot /*tagged*/) { return true; })];
    if (slot.empty()) return;
    for (const std::size_t ahead : {0, 64})
      __builtin_prefetch(&entries_[std::min(slot.offset + ahead, entries_.size())]);
  }

  [[nodiscard, gnu::always_inline]] IndexEntry find(const IndexKey& key) const {
    IndexEntry found;
    if (!slots_.empty()) static_cast<void>(position_of(key, found));
    return found;
  }

  [[nodiscard]] std::size_t memory_bytes() const { return entries_.capacity() + (slots_.size() * sizeof(Slot)); }
  [[nodiscard]] std::size_t count() const { return count_; }

  // In the order of the buffer, which is quicker to read. It also holds entries that have outgrown their room.
  template <typename Visit>
  void for_each_unmarked(Visit visit) const {
    for (std::string_view rest = entries_; !rest.empty();) {
      __builtin_prefetch(&rest[std::min(16 * cache_line_bytes, rest.size() - 1)]);
      const IndexEntry next = IndexEntry::take(rest);
      if (!next.marked() && find(next.key()).bytes().begin() == next.bytes().begin()) visit(next);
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

  [[nodiscard, gnu::always_inline]] IndexEntry entry(Slot slot) const {
    std::string_view rest(entries_.begin() + slot.offset, entries_.end());
    return IndexEntry::take(rest);
  }

  // The position of the first slot with this tag that is accepted, or of the empty one that ends the search.
  template <typename Accept>
  [[nodiscard, gnu::always_inline]] std::size_t probe(std::uint32_t tag, Accept accept) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t position = tag & mask;; position = (position + 1) & mask) {
      const Slot slot = slots_[position];
      if (slot.empty() || (slot.tag == tag && accept(slot))) return position;
    }
  }

  // Sets `found`, if it is there.
  [[nodiscard, gnu::always_inline]] std::size_t position_of(const IndexKey& key, IndexEntry& found) const {
    const std::size_t position =
        probe(key.tag, [&] [[gnu::always_inline]] (Slot slot) { return (found = entry(slot)).has(key); });
    if (slots_[position].empty()) found = {};
    return position;
  }

  void fold(const Rule& rule, ReferenceIndex::Merge merge, const IndexEntry& next) {
    if (count_ * 2 >= slots_.size()) grow();
    IndexEntry earlier;
    Slot& slot = slots_[position_of(next.key(), earlier)];
    if (slot.empty()) {
      ++count_;
      slot = slot_at_the_end(next.key());
      entries_ += next.bytes();
      return;
    }
    if (next.marked()) earlier.mark(entries_);
    if (next.summary().empty()) return;
    merged_ = earlier.summary();
    merge(rule, merged_, next.summary());
    if (earlier.overwrite(entries_, merged_)) return;
    slot = slot_at_the_end(next.key());
    const std::size_t spare = earlier.summary().empty() ? 0 : merged_.size() / 4;
    IndexEntry::append(entries_, next.key(), earlier.marked() || next.marked(), merged_, spare);
  }

  [[nodiscard]] Slot slot_at_the_end(const IndexKey& key) const {
    if (entries_.size() >= UINT32_MAX) {
      throw bad_input("The sources of these rules come to more than a terabyte.", "Audit fewer at once, with --rule.");
    }
    return {key.tag, static_cast<std::uint32_t>(entries_.size())};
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

  [[gnu::always_inline]] IndexEntry find(const IndexKey& key, const SpillFile& buckets, std::string& buffer) const {
    if (bucket_bounds.empty()) return table.find(key);
    const std::size_t bucket = bucket_of(key.tag, bucket_bounds.size() - 1);
    const std::uint64_t start = bucket_bounds[bucket];
    for (auto rest = buckets.read({start, bucket_bounds[bucket + 1] - start}, buffer); !rest.empty();) {
      if (const IndexEntry entry = IndexEntry::take(rest); entry.has(key)) return entry;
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

void ReferenceIndex::add(const Rule& rule, ValueView ref, bool marked, std::string_view summary, std::size_t worker) {
  const std::uint64_t hash = hash_of(rule, ref);
  std::string& pending = pending_[(worker * parts_.size()) + part_of_hash(hash)];
  IndexEntry::append(pending, index_key(rule, ref, hash), marked, summary, 0);
  // For this part's next entry: a write that misses the cache holds up those behind it.
  __builtin_prefetch(pending.data() + std::min(pending.size() + cache_line_bytes, pending.capacity()), 1);
  if (pending.size() >= std::min(most_pending_bytes, part_bytes_)) flush(pending, parts_[part_of_hash(hash)]);
}

void ReferenceIndex::flush(std::string& pending, Part& part) {
  // It was written a little at a time, so most of it has left the cache.
  for (std::size_t at = 0; at < pending.size(); at += cache_line_bytes) __builtin_prefetch(&pending[at]);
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
  sealed_ = true;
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

void ReferenceIndex::for_each_unmarked(const RuleSet& rules, const Visit& visit, const Job& job) const {
  run_in_parallel(parts_.size(), [&](std::size_t number, std::size_t worker) {
    job.check_stop();
    const auto visit_entry = [&](const IndexEntry& entry) {
      const Rule& rule = rules_->rules()[entry.key().rule];
      if (!entry.marked() && rules.has(rule)) visit(rule, ValueView::from_bytes(entry.key().ref), worker);
    };
    const Part& part = parts_[number];
    part.table.for_each_unmarked(visit_entry);
    if (part.bucket_bounds.empty()) return;
    std::string buffer;
    const Extent all{part.bucket_bounds.front(), part.bucket_bounds.back() - part.bucket_bounds.front()};
    for (std::string_view rest = buckets_.read(all, buffer); !rest.empty();) visit_entry(IndexEntry::take(rest));
  });
}

std::string_view ReferenceIndex::find(const Rule& rule, ValueView ref, std::string& buffer) const {
  const std::uint64_t hash = hash_of(rule, ref);
  return parts_[part_of_hash(hash)].find(index_key(rule, ref, hash), buckets_, buffer).summary();
}

bool ReferenceIndex::is_marked(const Rule& rule, ValueView ref, std::string& buffer) const {
  const std::uint64_t hash = hash_of(rule, ref);
  return parts_[part_of_hash(hash)].find(index_key(rule, ref, hash), buckets_, buffer).marked();
}

void ReferenceIndex::approach(std::uint64_t hash) const {
  if (sealed_) parts_[part_of_hash(hash)].table.prefetch_slot(static_cast<std::uint32_t>(hash));
}

void ReferenceIndex::draw_near(std::uint64_t hash) const {
  if (sealed_) parts_[part_of_hash(hash)].table.prefetch_entry(static_cast<std::uint32_t>(hash));
}

}  // namespace prejoin
