#include "plan/sorter.h"

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cstring>
#include <utility>

#include "base/assert.h"
#include "base/parallel.h"
#include "value/packing.h"

namespace prejoin {

Sorter::Sorter(std::size_t run_bytes) : run_bytes_(run_bytes), lanes_(worker_count()) {}

void Sorter::add(std::string_view key, std::string_view record, std::size_t worker) {
  PREJOIN_ASSERT(worker < lanes_.size());
  Lane& lane = lanes_[worker];
  // Untouched room costs nothing, where growing would hold the old bytes beside the new.
  if (lane.bytes.empty()) lane.bytes.reserve(run_bytes_ + (run_bytes_ / 8));
  Slot slot{.key_start = {}, .offset = lane.bytes.size()};
  std::memcpy(slot.key_start.data(), key.data(), std::min(key.size(), sizeof slot.key_start));
  for (std::uint64_t& word : slot.key_start) boost::endian::big_to_native_inplace(word);
  lane.slots.push_back(slot);
  packing::append(lane.bytes, key);
  packing::append(lane.bytes, record);
  if (lane.bytes.size() >= run_bytes_) close_run(lane, true);
}

void Sorter::close_run(Lane& lane, bool spills) {
  constexpr std::size_t chunk_bytes = 32 << 10;
  const std::string_view bytes = lane.bytes;
  const auto whole_key = [&](const Slot& slot) {
    std::string_view rest = bytes.substr(slot.offset);
    return std::pair(packing::take(rest), slot.offset);
  };
  std::ranges::sort(lane.slots, [&](const Slot& a, const Slot& b) {
    if (a.key_start[0] != b.key_start[0]) return a.key_start[0] < b.key_start[0];
    return a.key_start[1] != b.key_start[1] ? a.key_start[1] < b.key_start[1] : whole_key(a) < whole_key(b);
  });
  Run& run = lane.runs.emplace_back();
  if (!spills) run.tail.reserve(bytes.size());
  for (const Slot& slot : lane.slots) {
    std::string_view rest = bytes.substr(slot.offset);
    packing::take(rest);
    packing::take(rest);
    run.tail.append(bytes, slot.offset, bytes.size() - slot.offset - rest.size());
    if (!spills || run.tail.size() < chunk_bytes) continue;
    run.spilled.push_back(lane.file.append(run.tail));
    run.tail.clear();
  }
  run.tail.shrink_to_fit();
  lane.bytes.clear();
  lane.slots.clear();
}

Sorter::Reader Sorter::read() {
  Reader reader;
  for (Lane& lane : lanes_) {
    if (!lane.slots.empty()) close_run(lane, !lane.runs.empty());
    lane.bytes.shrink_to_fit();
    lane.slots.shrink_to_fit();
    for (const Run& run : lane.runs) reader.cursors_.push_back({&lane.file, &run});
  }
  return reader;
}

bool Sorter::Reader::Cursor::advance() {
  if (rest.empty() && chunks_read <= run->spilled.size()) {
    rest = chunks_read < run->spilled.size() ? file->read(run->spilled[chunks_read], buffer) : run->tail;
    ++chunks_read;
  }
  if (rest.empty()) return false;
  key = packing::take(rest);
  record = packing::take(rest);
  return true;
}

bool Sorter::Reader::next() {
  const auto later = [&](std::size_t a, std::size_t b) {
    const int order = cursors_[a].key.compare(cursors_[b].key);
    return order != 0 ? order > 0 : a > b;
  };
  const auto advance_last = [&] {
    if (cursors_[heap_.back()].advance()) {
      std::ranges::push_heap(heap_, later);
    } else {
      heap_.pop_back();
    }
  };
  if (!heap_.empty()) advance_last();
  while (started_ < cursors_.size()) {
    heap_.push_back(started_++);
    advance_last();
  }
  if (heap_.empty()) return false;
  std::ranges::pop_heap(heap_, later);
  return true;
}

}  // namespace prejoin
