#include "watch/follower.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"

namespace prejoin {
namespace {

constexpr Seconds listing_interval = 60;
constexpr Seconds first_wait_for_children = 1;
// Each call is billed, so the wait between two is this share of the time for which a shard has been idle, up to this
// many times the usual wait.
constexpr double idle_wait_share = 0.125;
constexpr double longest_idle_wait = 8;
// No empty page lies between a record of this age and the end of its shard.
constexpr Seconds fresh_record_age = 60;
// The older a record, the more of them may follow it: as many again for each such span.
constexpr Seconds age_for_more_doubt = 1800;

// Only a page that suggests a backlog is followed at once by another.
bool suggests_backlog(const ShardPage& page) {
  std::size_t bytes = 0;
  for (const StreamRecord& record : page.records) bytes += record.before.bytes().size() + record.after.bytes().size();
  return page.records.size() >= 100 || bytes >= 256 << 10;
}

}  // namespace

Follower::Follower(const RuledTable& table, Stream& stream, const StreamMark& mark, const Polling& polling)
    : table_(&table), stream_(&stream), polling_(polling) {
  if (!mark.stream_arn.empty() && mark.stream_arn != table.schema->stream_arn) {
    throw changes_lost("its stream has been replaced since the checkpoint");
  }
  for (const auto& [id, place] : mark.shards) {
    shards_[id] = {.position = {id, place.after},
                   .mark = place,
                   .read_at = mark.read_at,
                   .read_up_to = mark.read_at,
                   .exhausted = place.finished};
    if (!place.after.empty()) started_at_ = -never;
  }
}

Error Follower::changes_lost(const std::string& how) const {
  return {
      ErrorCode::refused, fmt::format("Changes to {} were lost: {}.", table_->schema->name, how),
      "Start again from the oldest record with `prejoin watch --reset`, then run `prejoin audit` to find the copies "
      "that were missed, and `prejoin plan` and `prejoin apply` to repair them."};
}

void Follower::list_shards(const Job& job) {
  const std::vector<Shard> listed = stream_->shards(job);
  const Seconds listed_at = job.clock().now();
  const Seconds now = job.clock().steady();
  std::set<std::string_view> ids;
  for (const Shard& shard : listed) {
    ids.insert(shard.id);
    const ShardState unread{.position = {shard.id}, .read_at = listed_at, .read_up_to = listed_at};
    ShardState& state = shards_.try_emplace(shard.id, unread).first->second;
    state.parent = shard.parent;
    state.open = shard.open;
    // Better read a shard's end twice than trust a checkpoint that the stream contradicts.
    if (shard.open && state.unfinished.empty()) state.exhausted = state.mark.finished = false;
  }
  for (const Shard& shard : listed) {
    if (const auto parent = shards_.find(shard.parent); parent != shards_.end()) parent->second.has_children = true;
  }
  // One that is gone unfinished stays, and reading it tells whether anything was lost.
  std::erase_if(shards_, [&](const auto& shard) { return shard.second.mark.finished && !ids.contains(shard.first); });
  if (!listed_) exhausted_at_ = now;
  if (!listed_ && keeper_ != nullptr) read_children_from_oldest();
  listed_ = true;
  started_at_ = std::min(started_at_, listed_at);

  const auto awaits_children = [](const auto& shard) { return shard.second.awaits_children(); };
  const bool soon = shards_.empty() || std::ranges::any_of(shards_, awaits_children);
  // A listing is a call for each hundred shards, so the longer the wait has been, the less often.
  const Seconds patience = std::clamp((now - exhausted_at_) / 2, first_wait_for_children, listing_interval);
  next_listing_ = now + (soon ? patience : listing_interval);
}

// The index takes an item's records to come in order and with none left out, and a checkpoint can be further on in a
// shard than in its parent.
void Follower::read_children_from_oldest() {
  for (bool again = true; std::exchange(again, false);) {
    for (auto& [id, shard] : shards_) {
      const auto parent = shards_.find(shard.parent);
      if (parent == shards_.end() || parent->second.exhausted || shard.mark == ShardMark()) continue;
      shard.position = {id};
      shard.mark = {};
      shard.exhausted = false;
      again = true;
    }
  }
}

void Follower::check_turned_on() const {
  const auto is_done = [](const auto& entry) {
    const ShardState& shard = entry.second;
    return shard.unfinished.empty() && (shard.exhausted || (shard.open && shard.came_up_empty));
  };
  if (!stream_->turned_off() || !std::ranges::all_of(shards_, is_done)) return;
  throw Error(ErrorCode::refused, fmt::format("The stream of {} has been turned off.", table_->schema->name),
              "Run `prejoin watch` again for the command that turns it on, then `prejoin audit` for what was missed.");
}

bool Follower::readable(const ShardState& shard) const {
  const auto parent = shards_.find(shard.parent);
  return !shard.exhausted && (parent == shards_.end() || parent->second.exhausted);
}

// The service cannot tell of a loss in a shard that has never given us a record, or that we have never seen.
void Follower::check_retention(Seconds now) const {
  for (const auto& [id, shard] : shards_) {
    if (now - shard.read_at <= stream_->retention() || (listed_ && !readable(shard))) continue;
    throw changes_lost(fmt::format("its stream was last read at {}, and keeps records for {:g} hours",
                                   iso8601(shard.read_at), stream_->retention() / 3600));
  }
}

void Follower::read(Propagator& propagator, const Job& job) {
  check_retention(job.clock().now());
  if (next_listing_ <= job.clock().steady()) list_shards(job);
  check_turned_on();
  const Seconds asked_at = job.clock().now();
  const Seconds now = job.clock().steady();
  std::vector<ShardState*> due;
  for (auto& [id, shard] : shards_) {
    if (readable(shard) && shard.next_read <= now) due.push_back(&shard);
  }
  std::ranges::stable_sort(due, {}, &ShardState::next_read);
  due.resize(std::min(due.size(), polling_.shards_per_read));
  if (due.empty()) return;

  std::vector<ShardPosition> positions;
  positions.reserve(due.size());
  for (const ShardState* shard : due) positions.push_back(shard->position);
  std::vector<ShardPage> pages = stream_->read(positions, job);
  for (std::size_t at = 0; at < due.size(); ++at) {
    if (pages[at].state == ShardPage::State::trimmed) {
      give_up_shard(*due[at], asked_at);
      pages[at].state = ShardPage::State::finished;
    }
    ShardState& shard = *due[at];
    if (keeper_ != nullptr)
      keeper_->apply(*table_, {shard.position.shard, shard.parent, shard.position.after, &pages[at]});
    shard.position = std::move(positions[at]);
    take_page(shard, pages[at], asked_at, propagator, job);
    pace(shard, pages[at], asked_at, now);
  }
}

// What has aged out is older than the retention, so until then a first start loses only what was before its time.
void Follower::give_up_shard(ShardState& shard, Seconds now) const {
  if (!shard.position.after.empty() || now - started_at_ > stream_->retention()) {
    throw changes_lost(
        fmt::format("its stream no longer reaches back to where shard {} was read", shard.position.shard));
  }
  shard.vanished = true;
}

void Follower::take_page(ShardState& shard, const ShardPage& page, Seconds asked_at, Propagator& propagator,
                         const Job& job) {
  const Seconds now = job.clock().steady();
  const auto time_of = [&](const StreamRecord& record) { return record.created > 0 ? record.created : asked_at; };
  shard.exhausted = page.state == ShardPage::State::finished;
  shard.came_up_empty = page.records.empty();
  const ShardMark end{shard.position.after, shard.exhausted};
  if (!page.records.empty() || end != (shard.unfinished.empty() ? shard.mark : shard.unfinished.back().end)) {
    shard.unfinished.push_back({.receipt = propagator.accept(*table_, page.records, now),
                                .end = end,
                                .read_at = shard.read_at,
                                .oldest_change = page.records.empty() ? asked_at : time_of(page.records.front())});
  }
  shard.read_at = asked_at;
  shard.read_up_to = page.records.empty() ? asked_at : time_of(page.records.back());
  if (!shard.exhausted) return;
  exhausted_at_ = now;
  if (shard.awaits_children()) next_listing_ = now;
  for (auto& [id, child] : shards_) {
    if (child.parent == shard.position.shard) child.read_at = asked_at;
  }
}

void Follower::pace(ShardState& shard, const ShardPage& page, Seconds asked_at, Seconds asked_at_steady) const {
  const int doubted = keeper_ == nullptr ? 0 : polling_.empty_pages_before_end;
  if (shard.active_at == never) {
    shard.active_at = asked_at_steady;
    shard.doubted_empty_pages = doubted;
  }
  bool at_once = shard.has_children || suggests_backlog(page);
  if (!page.records.empty()) {
    const Seconds made_at = page.records.back().created;
    const Seconds age = made_at > 0 ? std::max(0.0, asked_at - made_at) : at_once ? never : 0;
    shard.active_at = asked_at_steady;
    shard.complete_up_to = asked_at_steady - age;
    shard.doubted_empty_pages =
        age > fresh_record_age ? doubted * static_cast<int>(std::clamp(age / age_for_more_doubt, 1.0, 8.0)) : 0;
  } else if (shard.doubted_empty_pages > 0) {
    --shard.doubted_empty_pages;
    at_once = true;
  } else if (!shard.has_children && !shard.exhausted) {
    shard.complete_up_to = asked_at_steady;
  }
  const Seconds wait = std::clamp((asked_at_steady - shard.active_at) * idle_wait_share, polling_.interval,
                                  polling_.interval * longest_idle_wait);
  shard.next_read = asked_at_steady + (at_once ? 0 : wait);
}

Seconds Follower::complete_up_to() const {
  if (!listed_ || shards_.empty()) return -never;
  Seconds time = never;
  for (const auto& [id, shard] : shards_) {
    if (!shard.exhausted || shard.awaits_children()) time = std::min(time, shard.complete_up_to);
  }
  return time == never ? -never : time;
}

Seconds Follower::next_due() const {
  Seconds due = next_listing_;
  for (const auto& [id, shard] : shards_) {
    if (readable(shard)) due = std::min(due, shard.next_read);
  }
  return due;
}

bool Follower::advance(const Propagator& propagator) {
  bool moved = false;
  for (auto& [id, shard] : shards_) {
    for (; !shard.unfinished.empty() && propagator.done(shard.unfinished.front().receipt); moved = true) {
      shard.mark = std::move(shard.unfinished.front().end);
      shard.unfinished.pop_front();
    }
  }
  return moved;
}

void Follower::join_done_pages(const Propagator& propagator) {
  for (auto& [id, shard] : shards_) {
    std::deque<ReadPage> kept;
    for (ReadPage& page : shard.unfinished) {
      const bool shares_deferred = !kept.empty() && kept.back().receipt.deferred == page.receipt.deferred;
      if (!kept.empty() && propagator.done({page.receipt.own, shares_deferred ? 0 : page.receipt.deferred})) {
        kept.back().end = std::move(page.end);
      } else {
        kept.push_back(std::move(page));
      }
    }
    shard.unfinished = std::move(kept);
  }
}

StreamMark Follower::mark() const {
  StreamMark mark{.stream_arn = table_->schema->stream_arn, .read_at = never};
  for (const auto& [id, shard] : shards_) {
    mark.shards[id] = shard.mark;
    if (!shard.unfinished.empty()) mark.read_at = std::min(mark.read_at, shard.unfinished.front().read_at);
    if (readable(shard) || (!shard.has_children && !shard.vanished))
      mark.read_at = std::min(mark.read_at, shard.read_at);
  }
  return mark;
}

Seconds Follower::current_as_of() const {
  Seconds time = never;
  for (const auto& [id, shard] : shards_) {
    if (!shard.unfinished.empty()) time = std::min(time, shard.unfinished.front().oldest_change);
    if (readable(shard) || shard.awaits_children()) time = std::min(time, shard.read_up_to);
  }
  return time;
}

bool Follower::drained_since(Seconds time) const {
  return listed_ && !stream_->turned_off() && std::ranges::all_of(shards_, [&](const auto& entry) {
           const ShardState& shard = entry.second;
           if (!shard.unfinished.empty()) return false;
           if (shard.exhausted || shard.has_children) return shard.exhausted && !shard.awaits_children();
           return shard.came_up_empty && shard.read_at >= time;
         });
}

}  // namespace prejoin
