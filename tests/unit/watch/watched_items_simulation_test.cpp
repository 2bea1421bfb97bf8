// Watchers create, delete and move items, beside an application that writes such pairs in two steps. Once it stops,
// the rules must want nothing more.
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "support/shop/item_ledger.h"
#include "support/simulation/seeds.h"
#include "support/simulation/workers.h"

namespace prejoin::sim {
namespace {

class WatchedShop {
 public:
  explicit WatchedShop(std::uint64_t seed) : dice_(seed) {}

  // What went wrong, or nothing.
  std::string run(Tally& tally) {
    try {
      watch(tally);
      return "";
    } catch (const std::exception& failure) {
      tables_.on_our_write = {};
      return fmt::format("{}\n{}indexes: {}\n{}", failure.what(), yaml_, model_.indexed, tables_.timeline().story());
    }
  }

 private:
  // --settle has to cover both the application's gap and the lag of an index.
  static constexpr Seconds half_of_settle = watch_settle / 2;

  void watch(Tally& tally) {
    // A checkpoint would say that the rules have been seen to pair items.
    Workers workers(yaml_, store_, clock_, dice_, dice_.chance(0.5) ? Workers::Kind::indexed : Workers::Kind::sharing,
                    lacks_a_source_entity(model_, tables_.timeline().items()) ? 0 : 0.9);
    store_.faults = Faults::drawn(dice_, half_of_settle);
    trial_.index_lag = store_.faults.index_lag;
    trial_.has_transactions = store_.takes_transactions = dice_.chance(0.75);
    trial_.run = {.began = tables_.timeline().now(), .began_at = clock_.now()};
    store_.on_lost_reply = [&](const Key&) { ledger_.note_doubt(); };
    store_.on_read = [this](const TableSchema&, const Key& key, ItemView, bool consistent) {
      tables_.timeline();
      if (consistent) ledger_.note_read(Tables::item_with(key));
    };
    tables_.on_our_write = [&](std::span<const Event> writes) {
      for (const std::string& deed : ledger_.check_writes(writes)) ++tally[deed];
    };
    // A watcher has no journal, so one that fails between a write and step 4 cannot take the write back.
    workers.on_failure = [&] {
      tables_.timeline();
      ledger_.note_doubt();
      ledger_.waive_taking_back();
      ledger_.note_cut_moves();
    };
    workers.on_event = [&](const std::string& event) { tables_.timeline().note(event); };
    workers.run([&] {
      tables_.timeline();
      shopkeeper_.step();
    });
    tables_.timeline();
    ledger_.check_taken_back();
    if (!left_out_ && !workers.held_back_for_lack_of_evidence()) check_at_rest(workers);
  }

  void check_at_rest(const Workers& workers) {
    const Items& items = tables_.timeline().items();
    for (const RuleModel& rule : model_.rules) {
      for (const Need& need : needs_of(rule, items)) {
        if (need.kind != Need::Kind::update && workers.gave_up_on(need.item)) continue;
        if (!need.unbacked || has_any(*rule.source, items)) throw Broken("at rest, {}", need);
      }
    }
  }

  Dice dice_;
  AlarmClock clock_;
  SimulatedStore store_{dice_, clock_};
  Model model_ = draw_shop(dice_);
  std::string yaml_ = shop_yaml(model_, dice_);
  Tables tables_{model_, store_, dice_};
  // As when --table names the wrong one.
  std::optional<std::size_t> left_out_ = dice_.chance(0.05) ? dice_.pick(model_.rules).source : std::nullopt;
  Shopkeeper shopkeeper_{model_, tables_, clock_, dice_, half_of_settle, left_out_};
  Trial trial_{&model_, &tables_.timeline()};
  ItemLedger ledger_{trial_, shopkeeper_, watch_settle};
};

TEST(WatchedItemsSimulation, EveryItemConverges) {
  for_each_seed(500, {"items created", "items deleted", "items moved", "lines removed"},
                [](std::uint64_t seed, Tally& tally) { return WatchedShop(seed).run(tally); });
}

}  // namespace
}  // namespace prejoin::sim
