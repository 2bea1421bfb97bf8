#include "audit/spool.h"

#include <algorithm>

#include "base/assert.h"
#include "base/parallel.h"
#include "value/packer.h"

namespace prejoin {
namespace {

// Small enough to stay in a core's cache between the read and the work on it.
constexpr std::uint64_t largest_chunk_bytes = 128 << 10;

// What one worker reuses from chunk to chunk.
struct alignas(64) ChunkRoom {
  std::string bytes;
  std::vector<Spool::Entry> entries;

  std::span<const Spool::Entry> unpack(std::string_view chunk) {
    entries.clear();
    while (!chunk.empty()) {
      Spool::Entry& entry = entries.emplace_back();
      entry.note = packing::take(chunk);
      entry.item = ItemView::from_bytes(packing::take(chunk));
    }
    return entries;
  }
};

}  // namespace

Spool::Spool(std::uint64_t memory_bytes)
    : lanes_(worker_count()),
      chunk_bytes_(std::min(largest_chunk_bytes, memory_bytes)),
      memory_left_(static_cast<std::int64_t>(memory_bytes)) {}

void Spool::add(ItemView item, std::size_t worker, std::string_view note) {
  PREJOIN_ASSERT(worker < lanes_.size());
  Lane& lane = lanes_[worker];
  const std::size_t most = packing::most_bytes(note.size()) + packing::most_bytes(item.bytes().size());
  packing::Packer::into(lane.open, lane.open.size(), most, [&](packing::Packer& packer) {
    packer.pack(note);
    packer.pack(item.bytes());
  });
  ++lane.items;
  if (lane.open.size() >= chunk_bytes_) close_chunk(lane);
}

void Spool::close_chunk(Lane& lane) {
  if (memory_left_.fetch_sub(std::ssize(lane.open)) >= std::ssize(lane.open)) {
    lane.kept.push_back(lane.open);
  } else {
    lane.spilled.push_back(lane.file.append(lane.open));
  }
  lane.open.clear();
}

std::uint64_t Spool::size() const {
  std::uint64_t items = 0;
  for (const Lane& lane : lanes_) items += lane.items;
  return items;
}

std::vector<Spool::Chunk> Spool::chunks() const {
  std::vector<Chunk> all;
  const auto add_kept = [&](const std::string& bytes) {
    if (!bytes.empty()) all.emplace_back([&bytes](std::string& /*buffer*/) { return std::string_view(bytes); });
  };
  for (const Lane& lane : lanes_) {
    std::ranges::for_each(lane.kept, add_kept);
    for (const Extent& extent : lane.spilled) {
      all.emplace_back([&lane, &extent](std::string& buffer) { return lane.file.read(extent, buffer); });
    }
    add_kept(lane.open);
  }
  return all;
}

void Spool::replay(const Visit& visit, const Job& job) const {
  const std::vector<Chunk> all = chunks();
  std::vector<ChunkRoom> rooms(lanes_.size());
  std::atomic<bool> ended = false;
  run_in_parallel(all.size(), [&](std::size_t chunk, std::size_t worker) {
    if (ended) return;
    job.check_stop();
    if (!visit(rooms[worker].unpack(all[chunk](rooms[worker].bytes)), worker)) ended = true;
  });
}

void Spool::replay_in_turn(const Visit& visit, const Job& job) const {
  ChunkRoom room;
  for (const Chunk& chunk : chunks()) {
    job.check_stop();
    if (!visit(room.unpack(chunk(room.bytes)), 0)) return;
  }
}

}  // namespace prejoin
