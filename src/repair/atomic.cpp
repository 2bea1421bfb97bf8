#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "cost/units.h"
#include "repair/guarded_write.h"
#include "repair/plan_run.h"
#include "value/json.h"
#include "value/size.h"

namespace prejoin {
namespace {

using ItemId = std::pair<std::string, Key>;

Error too_large_for_one(const std::string& size) {
  return {ErrorCode::refused,
          fmt::format("This plan needs {}, and one transaction takes at most {} items and 4 MB. Nothing was written.",
                      size, max_transaction_items),
          "Apply it without --atomic: each write is still guarded, and it can be resumed or undone."};
}

class Transaction {
 public:
  explicit Transaction(PlanRun& run) : run_(&run) {
    if (const std::uint64_t writes = run.plan.totals().writes; writes > max_transaction_items)
      throw too_large_for_one(count_of(writes, "write"));
    for (const std::int64_t wave : run.journal.waves()) {
      run.for_each_batch(wave, Direction::apply, UINT64_MAX, [&](PlanRun::Batch& batch) {
        for (PlannedWrite& write : batch) merge(std::move(write));
      });
    }
  }

  bool commit() {
    std::optional<std::string> obstacle = decide();
    if (already_landed_) return true;
    if (!obstacle && counts_anything()) {
      run_->job.sleep(run_->settle);
      obstacle = decide();
    }
    if (!obstacle) obstacle = send();
    if (!obstacle) return true;
    for (PlannedWrite& write : batch_) {
      for (Entry& entry : write.entries) {
        // What an earlier run may have written stays in doubt.
        if (sent_ || entry.sent.empty()) entry = {entry.id, entry.finding, State::skipped};
        entry.note = "nothing was written, because of " + *obstacle;
      }
    }
    run_->record(batch_);
    return false;
  }

 private:
  // A transaction has one action for an item, whatever the waves.
  void merge(PlannedWrite write) {
    const auto same = std::ranges::find_if(
        batch_, [&](const PlannedWrite& other) { return other.table == write.table && other.key == write.key; });
    if (same == batch_.end()) {
      batch_.push_back(std::move(write));
      return;
    }
    std::ranges::move(write.entries, std::back_inserter(same->entries));
    std::ranges::sort(same->entries, {}, [](const Entry& entry) -> const Path& { return entry.finding.path; });
  }

  [[nodiscard]] bool counts_anything() const {
    const std::vector<char> enabled = rules_of(run_->data.rules(), batch_);
    return std::ranges::any_of(run_->data.rules().rules(),
                               [&](const Rule& rule) { return rule.aggregates && enabled[rule.index] != 0; });
  }

  std::vector<Repair> read_holders() {
    std::vector<Repair> repairs;
    std::map<std::string, std::vector<Key>> keys;
    for (const PlannedWrite& write : batch_) keys[write.table].push_back(write.key);
    std::map<ItemId, Item> items;
    for (const auto& [alias, of_table] : keys) {
      std::vector<Item> read =
          run_->store.get(*run_->data.table(alias).schema, of_table, {.consistent = true}, run_->job);
      for (std::size_t i = 0; i < read.size(); ++i) items[{alias, of_table[i]}] = std::move(read[i]);
    }
    for (const PlannedWrite& write : batch_)
      repairs.emplace_back(repair_for(write)).holder.item = items[{write.table, write.key}];
    return repairs;
  }

  // Decides every change again, on sources as the transaction will leave them. Returns what stands in the way.
  std::optional<std::string> decide() {
    std::vector<Repair> repairs = read_holders();
    LiveSources::Overlay overlay;
    bool all_in_doubt = true;
    bool any_in_place = false;
    for (std::size_t i = 0; i < batch_.size(); ++i) {
      Item& planned = overlay[batch_[i].table][batch_[i].key] = repairs[i].holder.item;
      for (const Entry& entry : batch_[i].entries) {
        all_in_doubt = all_in_doubt && entry.state == State::sending;
        any_in_place = any_in_place ||
                       std::ranges::contains(entry.sent, Value(value_at(repairs[i].holder.item, entry.finding.path)));
        planned = with_value_at(planned, entry.finding.path, entry.finding.expected);
      }
    }
    // An earlier run's transaction went through, and the run died before it could say so.
    already_landed_ = all_in_doubt && (any_in_place || batch_.empty());

    sources_read_.clear();
    const auto observe = [&](const RuledTable& table, ItemView item) {
      sources_read_[{table.schema->alias, table.schema->key.key_of(item)}] = Item(item);
    };
    LiveSources sources(run_->data, {.overlay = &overlay, .observe = observe}, run_->job);
    writes_.clear();
    intents_.clear();
    std::vector<Item> settled;
    for (std::size_t i = 0; i < batch_.size(); ++i) {
      Repair& repair = repairs[i];
      std::vector<Finding>& changes = intents_.emplace_back(i, std::vector<Finding>()).second;
      const Item edited = with_edits(repair.holder.item, repair, changes, repair.left);
      const std::vector<char> enabled = rules_of(run_->data.rules(), std::span(batch_).subspan(i, 1));
      DecideOptions options{.now = run_->job.clock().now(), .enabled = enabled, .permit = [&](const Finding& finding) {
                              return was_reviewed(batch_[i], finding);
                            }};
      const ItemView view = edited;
      Verdict verdict = std::move(
          sources.decide(run_->data.table(batch_[i].table), {&view, 1}, [&](std::size_t) { return options; }).front());
      for (Finding& finding : verdict.findings)
        (finding.repairable ? changes : repair.left).push_back(std::move(finding));
      for (const Entry& entry : batch_[i].entries) {
        if (std::ranges::contains(changes, entry.finding.path, &Finding::path)) continue;
        return fmt::format("{}: {}", key_text(batch_[i].key), why_skipped(entry.finding, repair));
      }
      settled.push_back(verdict.settled ? verdict.settled : edited);
    }
    keep_sources_of(sources.known());
    for (std::size_t i = 0; i < batch_.size(); ++i)
      add_write({batch_[i].table, batch_[i].key}, repairs[i].holder.item, settled[i], intents_[i].second);
    for (const auto& [id, item] : std::map(sources_read_)) add_write(id, item, item, {});
    return std::nullopt;
  }

  // A Query or Scan also returns items that no decision rested on.
  void keep_sources_of(const std::map<RuleRef, Summary>& references) {
    std::erase_if(sources_read_, [&](const auto& source) {
      return std::ranges::none_of(run_->data.table(source.first.first).source_rules, [&](const Rule* rule) {
        Member member;
        return member.fits(*rule->source, source.second) &&
               references.contains({rule, source_ref(*rule, member.scope())});
      });
    });
  }

  void add_write(const ItemId& id, ItemView before, ItemView settled, std::span<Finding> changes) {
    const RuledTable& table = run_->data.table(id.first);
    Guard guard(*table.schema, before);
    const std::vector<char> enabled = rules_of(run_->data.rules(), batch_);
    for (const Rule* rule : table.source_rules) {
      if (enabled[rule->index] != 0) guard.add_source_side(*rule);
    }
    auto [write, after] = guarded_write(table, before, settled, changes, std::move(guard), run_->job.clock().now());
    for (Finding& change : changes) change.expected = Value(value_at(after, change.path));
    const WriteUnits units = write_units(*table.schema, before, after);
    write.estimated_units = units.table + units.index;
    bytes_ = (writes_.empty() ? 0 : bytes_) + std::max(item_size(before), item_size(after));
    writes_.push_back({table.schema, std::move(write)});
    sources_read_.erase(id);
  }

  std::optional<std::string> send() {
    if (writes_.size() > max_transaction_items || bytes_ > max_transaction_bytes) {
      throw too_large_for_one(fmt::format("{} and {}, {} bytes in all", count_of(batch_.size(), "write"),
                                          count_of(writes_.size() - batch_.size(), "source check"),
                                          with_commas(bytes_)));
    }
    run_->job.check_stop();
    run_->record_intents(batch_, intents_, State::sending);
    const std::vector<WriteResult> results = run_->store.transact(writes_, run_->job);
    if (results.front().status == WriteResult::Status::written) {
      run_->result.writes += batch_.size();
      return std::nullopt;
    }
    std::string obstacle = "a request to stop";
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].status == WriteResult::Status::not_sent) continue;
      obstacle = fmt::format("{}: {}", key_text(writes_[i].write.key),
                             results[i].reason.empty() ? "it has just changed" : results[i].reason);
    }
    // The reply that was lost may have been a success.
    if (std::ranges::any_of(results, &WriteResult::maybe_landed)) decide();
    sent_ = true;
    return already_landed_ ? std::nullopt : std::optional(obstacle);
  }

  PlanRun* run_;
  PlanRun::Batch batch_;
  std::vector<std::pair<std::size_t, std::vector<Finding>>> intents_;
  std::map<ItemId, Item> sources_read_;
  std::vector<TableWrite> writes_;
  std::size_t bytes_ = 0;
  bool already_landed_ = false;
  bool sent_ = false;
};

}  // namespace

bool write_atomically(PlanRun& run) { return Transaction(run).commit(); }

}  // namespace prejoin
