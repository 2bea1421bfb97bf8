#include "watch/watcher.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"

namespace prejoin {
namespace {

constexpr Seconds checkpoint_interval = 1;
constexpr Seconds idle_checkpoint_interval = 60;
constexpr Seconds longest_retry_wait = 30;
// Each index costs a read of the tables, so one that keeps failing is not built for ever.
constexpr Seconds shortest_index_life = 600;
// For the streams, after each page of the first read.
constexpr Seconds time_between_pages = 0.5;

std::string announce(const FirstRead& read, std::span<const IndexedSide> sides, const std::string& price) {
  std::vector<std::string_view> tables;
  std::uint64_t items = 0;
  double units = 0;
  for (const FirstRead::Table& table : read.tables) {
    tables.push_back(table.schema->name);
    items += table.items;
    units += table.read_units;
  }
  std::set<std::string_view> rules;
  for (const IndexedSide& side : sides) rules.insert(side.rule->name);
  const std::string size = items == 0 ? "of a size that DynamoDB does not give yet"
                                      : fmt::format("about {} and {}{}", count_of(items, "item"),
                                                    count_of(static_cast<std::uint64_t>(units), "read unit"),
                                                    price.empty() ? "" : ", " + price);
  return fmt::format("{} Reading {} once: {}. Repairs for {} wait until then.", read.reason, fmt::join(tables, ", "),
                     size, fmt::join(rules, ", "));
}

}  // namespace

void WatcherOptions::fit_in(std::uint64_t memory_bytes) {
  constexpr std::uint64_t bytes_to_queue = 128;
  constexpr std::uint64_t bytes_to_wait = 512;
  constexpr std::uint64_t bytes_to_read_a_shard = 8 << 20;
  index.limits.cache_bytes = memory_bytes / 4;
  index.limits.tree_bytes = memory_bytes / 16;
  propagator.most_queued_holders = std::max(memory_bytes / 8 / bytes_to_queue, 2 * propagator.holders_per_pass);
  propagator.most_waiting = std::max<std::uint64_t>(memory_bytes / 8 / bytes_to_wait, 1000);
  shards_per_read = std::clamp<std::uint64_t>(memory_bytes / 4 / bytes_to_read_a_shard, 1, shards_per_read);
}

Watcher::Watcher(const WatchContext& context, Streams streams, Checkpoint start,
                 std::function<void(const Checkpoint&)> save, WatcherOptions options)
    : context_(context),
      options_(std::move(options)),
      streams_(std::move(streams)),
      saved_(std::move(start)),
      save_(std::move(save)) {
  if (!options_.index.path.empty()) indexed_ = sides_to_index(*context.data, context.watched);
  if (options_.index.needed_only) std::erase_if(indexed_, [](const IndexedSide& side) { return !side.needed; });
}

void Watcher::open(const Job& job) {
  if (session_) return;
  auto session = std::make_unique<Session>();
  const Polling polling{options_.poll_interval, options_.shards_per_read, options_.empty_pages_before_end};
  Seconds retention = never;
  for (const auto& [alias, stream] : streams_) {
    const auto mark = saved_.streams.find(alias);
    session->followers.emplace_back(context_.data->table(alias), *stream,
                                    mark == saved_.streams.end() ? StreamMark() : mark->second, polling);
    retention = std::min(retention, stream->retention());
  }
  try {
    if (!indexed_.empty()) {
      session->keeper.emplace(options_.index.path, *context_.data, indexed_, saved_, retention, options_.index.limits,
                              discard_index_, job.clock());
    }
    if (session->keeper && !session->keeper->filled()) {
      const FirstRead read = session->keeper->first_read();
      session->announcement = announce(read, indexed_, options_.index.approve ? options_.index.approve(read) : "");
    }
  } catch (const IndexFailure& failure) {
    // Damage that shows only now would otherwise stop every start.
    session.reset();
    recover_from(failure, job.clock().steady());
    open(job);
    return;
  }
  for (Follower& follower : session->followers) {
    if (session->keeper && session->keeper->covers(follower.table())) follower.feed(*session->keeper);
  }
  session->propagator.emplace(context_, options_.propagator, saved_.proven_rules,
                              session->keeper ? &session->keeper->index() : nullptr);
  discard_index_.clear();
  session_ = std::move(session);
}

void Watcher::checkpoint(Clock& clock, bool at_once) {
  auto& [keeper, propagator, followers, announcement] = *session_;
  const Seconds now = clock.steady();
  Seconds current = clock.now();
  for (Follower& follower : followers) {
    if (follower.advance(*propagator)) unsaved_progress_ = true;
    current = std::min(current, follower.current_as_of());
  }
  context_.meters->current_as_of = current;
  // Saving a large index takes a while, and never more than a tenth of the time.
  const Seconds busy_interval = std::clamp(10 * saving_took_, checkpoint_interval, idle_checkpoint_interval);
  const bool busy = unsaved_progress_ || (keeper && keeper->has_changes());
  if (!at_once && now - saved_at_ < (busy ? busy_interval : idle_checkpoint_interval)) return;
  Checkpoint reached{.streams = saved_.streams, .proven_rules = propagator->evidence().proven()};
  for (Follower& follower : followers) {
    follower.join_done_pages(*propagator);
    StreamMark mark = follower.mark();
    if (!mark.shards.empty()) reached.streams[follower.table().schema->alias] = std::move(mark);
  }
  if (keeper) keeper->commit(saved_, reached);
  save_(reached);
  saved_ = std::move(reached);
  saved_at_ = clock.steady();
  saving_took_ = saved_at_ - now;
  unsaved_progress_ = false;
}

void Watcher::follow(const Job& job) {
  auto& [keeper, propagator, followers, announcement] = *session_;
  // All of them or none, or a busy table would keep the others from being read.
  if (propagator->full()) return;
  Seconds complete = never;
  for (Follower& follower : followers) {
    follower.read(*propagator, job);
    if (keeper && keeper->covers(follower.table())) complete = std::min(complete, follower.complete_up_to());
  }
  if (keeper) keeper->set_complete_up_to(complete);
}

Seconds Watcher::round(const Job& job) {
  Propagator& propagator = *session_->propagator;
  follow(job);
  if (propagator.next_due() <= job.clock().steady()) {
    propagator.work(job, [&] {
      checkpoint(job.clock(), false);
      follow(job);
    });
    worked_at_ = job.clock().now();
  }
  checkpoint(job.clock(), false);
  Seconds due = propagator.next_due();
  if (propagator.full()) return due;
  for (const Follower& follower : session_->followers) due = std::min(due, follower.next_due());
  return due;
}

void Watcher::make_first_read(const Job& job) {
  if (!session_->announcement.empty()) job.progress().note(std::exchange(session_->announcement, ""));
  WatchMeters& meters = *context_.meters;
  std::uint64_t left = 0;
  for (const FirstRead::Table& table : session_->keeper->first_read().tables) left += table.items;
  meters.first_read_left = std::max<std::uint64_t>(left, 1);
  RuleSet rules;
  for (const IndexedSide& side : indexed_) rules.add(*side.rule);

  bool in_round = false;
  const auto after_page = [&](const RuledTable& table, std::span<const ItemView> items) {
    for (const ItemView item : items) session_->propagator->evidence().observe(table, item);
    meters.first_read_items += items.size();
    left -= std::min<std::uint64_t>(left, items.size());
    meters.first_read_left = std::max<std::uint64_t>(left, 1);
    const UnitLedger::Charge so_far(session_->propagator->ledger(), rules);  // brings the meters up to date
    in_round = true;
    const Seconds until = job.clock().steady() + time_between_pages;
    for (Seconds due = 0; due <= job.clock().steady() && job.clock().steady() < until;) due = round(job);
    in_round = false;
  };
  try {
    const UnitLedger::Charge charge(session_->propagator->ledger(), rules);
    session_->keeper->fill(after_page, job);
  } catch (const Error& error) {
    // Some accounts forbid every Scan.
    const bool forbidden = !in_round && error.code() == ErrorCode::access_denied;
    if (!forbidden || std::ranges::any_of(indexed_, &IndexedSide::needed)) throw;
    job.progress().note("There will be no index, so each change recounts its aggregate: " + error.cause());
    indexed_.clear();
    session_.reset();
  }
  meters.first_read_left = 0;
}

void Watcher::recover_from(const IndexFailure& failure, Seconds now) {
  session_.reset();
  if (!failure.unusable) throw Error(failure.error);
  discard_index_ = failure.error.cause();
  IndexFile::remove(options_.index.path);
  if (now - std::exchange(discarded_at_, now) < shortest_index_life) throw Error(failure.error);
}

Seconds Watcher::step(const Job& job) {
  open(job);
  try {
    const Seconds due = round(job);
    if (!session_->keeper || session_->keeper->filled()) return due;
    make_first_read(job);
  } catch (const IndexFailure& failure) {
    recover_from(failure, job.clock().steady());
  }
  return job.clock().steady();
}

bool Watcher::idle() const {
  const auto is_drained = [&](const Follower& follower) { return follower.drained_since(worked_at_); };
  return session_ && (!session_->keeper || session_->keeper->filled()) && session_->propagator->next_due() == never &&
         std::ranges::all_of(session_->followers, is_drained);
}

void Watcher::run(const Job& job) {
  Seconds last_record_at = job.clock().steady();
  for (int failures = 0; !job.stop_requested();) {
    try {
      const std::uint64_t records = context_.meters->records;
      const Seconds due = step(job);
      const Seconds now = job.clock().steady();
      // A full disk lets each new session go as far as its first save.
      if (saved_at_ > failed_at_) failures = 0;
      if (context_.meters->records != records) last_record_at = now;
      if (options_.exit_when_idle && now - last_record_at >= *options_.exit_when_idle && idle()) break;
      if (due > now) job.sleep(due - now);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::stopped) break;
      // A run that is meant to end should not wait for ever.
      if (error.code() != ErrorCode::unavailable || options_.exit_when_idle) throw;
      ++context_.meters->retries;
      context_.sink({.kind = WatchEvent::Kind::retrying, .reason = error.cause()});
      failed_at_ = session_ ? -never : job.clock().steady();
      job.sleep(std::min(longest_retry_wait, std::exp2(failures++)));
    }
  }
  try {
    if (session_) checkpoint(job.clock(), true);
  } catch (const IndexFailure& failure) {
    recover_from(failure, job.clock().steady());
  }
}

}  // namespace prejoin
