#include "plan/plan_writer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "access/join_route.h"
#include "plan/draft_file.h"
#include "plan/format.h"
#include "plan/plan_rows.h"
#include "plan/sorter.h"
#include "plan/waves.h"
#include "rules/touch.h"
#include "store/local/key_order.h"

namespace prejoin {

// Items wait in a sorter, and reach the file in key order: the same drift then gives the same plan, and a local store
// is written from end to end.
class PlanWriter::Draft {
 public:
  Draft(const std::string& path, const Dataset& data, std::string statements, const Job& job)
      : data_(&data), job_(&job), statements_(std::move(statements)), file_(path), waves_(data.rules()) {
    for (const auto& [alias, table] : data.tables()) aliases_.push_back(alias);
  }

  void add(const Drifted& drifted, const Key& key, std::span<const Mutation> edits,
           const std::function<bool(const Finding&)>& waits) {
    const TableSchema& table = *drifted.table->schema;
    const auto number = std::ranges::find(aliases_, table.alias) - aliases_.begin();
    position_ = {static_cast<char>(number >> 8), static_cast<char>(number)};
    append_ordered_key(position_, table.key, key);
    // Another item may have the key, and be staged too.
    if (!drifted.item && !drifted.verdict->repaired && edits.empty() && !drifted.verdict->findings.empty()) {
      const Finding& missing = drifted.verdict->findings.front();
      position_.append(missing.rule->name).append(missing.ref.bytes());
    }
    record_.clear();
    if (!drifted.verdict->findings.empty() || !edits.empty()) pack(drifted, key, edits, waits);
    sorter_.add(position_, record_, 0);
    ++items_;
  }

  void describe_edits(std::uint32_t statements, std::uint64_t edited_items) {
    statement_count_ = statements;
    edited_items_ = edited_items;
  }

  void add_bond(std::vector<std::pair<std::string, Key>> items) { bonds_.push_back(std::move(items)); }
  void add_prior_drift(std::int64_t digest) { prior_drift_.push_back(digest); }
  void add_fan_out(const RuleRef& reference) { fan_out_.push_back(reference); }

  void finish() {
    job_->progress().begin("Saving the plan", items_);
    sqlite::Database database(file_.path(), plan_format, sqlite::Database::Open::or_create);
    database.execute("PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768; PRAGMA threads = 1; BEGIN");
    PlanRows rows(database, data_->rules());
    add_latest_of_each_item(rows);
    rows.finish();
    store_bonds(database, rows.totals);
    sqlite::Statement fan_out = database.prepare("INSERT OR IGNORE INTO fan_out VALUES (?, ?)");
    for (const auto& [rule, ref] : fan_out_) {
      fan_out.with(rule->name, sqlite::Blob{ref.bytes()}).run();
      rows.staged[rule->index].fans_out = true;
    }
    std::ranges::sort(prior_drift_);
    sqlite::Statement prior_drift = database.prepare("INSERT OR IGNORE INTO prior_drift VALUES (?)");
    for (const std::int64_t digest : prior_drift_) prior_drift.with(digest).run();

    const std::string made_for = Destination::of(data_->catalog(), aliases_, *job_).json();
    sqlite::Statement about = database.prepare("INSERT INTO about VALUES (?, ?)");
    const auto set = [&](std::string_view name, const std::string& value) { about.with(name, value).run(); };
    set("rules", data_->rules().text());
    set("statements", statements_);
    set("made_for", made_for);
    set("facts", facts(rows));
    seal(database);
    database.execute("COMMIT");
    file_.publish(job_->progress());
  }

 private:
  void store_bonds(sqlite::Database& database, PlanTotals& totals) const {
    if (bonds_.empty()) return;
    index_items_by_key(database);
    sqlite::Statement bind = database.prepare(
        "UPDATE writes SET batch_key = ?1, table_units = table_units * ?2 WHERE first_change IN (SELECT w.first_change "
        "FROM items i CROSS JOIN writes w WHERE i.table_alias = ?3 AND i.key = ?4 "
        "AND w.first_change BETWEEN i.first_change AND i.last_change AND w.wave = 0) RETURNING table_units");
    for (std::size_t number = 0; number < bonds_.size(); ++number) {
      const std::string key = bond_key(number);
      for (const auto& [alias, item] : bonds_[number]) {
        const bool doubles = !edits_are_one_transaction() && !data_->table(alias).schema->strongly_consistent_replicas;
        for (bind.with(sqlite::Blob{key}, doubles ? 2 : 1, alias, sqlite::Blob{item.bytes()}); bind.next();)
          totals.table_write_units += doubles ? bind.real(0) / 2 : 0;
      }
    }
  }

  [[nodiscard]] bool edits_are_one_transaction() const {
    return edited_items_ > 1 && are_one_group(statement_count_, edited_items_);
  }

  // Edits are wave 0.
  void pack(const Drifted& drifted, const Key& key, std::span<const Mutation> edits,
            const std::function<bool(const Finding&)>& waits) {
    const std::vector<std::pair<std::size_t, const Finding*>> repairs =
        in_waves(*drifted.verdict, drifted.table->schema->key, !edits.empty(), waits);
    const TableSchema& table = *drifted.table->schema;
    begin_item(record_, key, reviewed_part(drifted, edits));
    Item before(drifted.item);
    for (auto next = repairs.begin(); next != repairs.end() || !edits.empty();) {
      const std::size_t wave = edits.empty() ? next->first : 0;
      const bool last_wave = (repairs.empty() || wave == repairs.back().first) && drifted.verdict->repaired;
      Item after = last_wave ? drifted.verdict->repaired : before;
      bool writes = !edits.empty();
      for (const Mutation& edit : std::exchange(edits, {})) {
        append_edit(record_, table.alias, edit);
        if (!last_wave) after = with_value_at(after, edit.path, edit.expected);
      }
      for (; next != repairs.end() && next->first == wave; ++next) {
        const Finding& change = *next->second;
        append_change(record_, table.alias, change);
        writes = writes || change.repairable;
        if (change.repairable && !last_wave) after = with_value_at(after, change.path, change.expected);
      }
      if (writes) add_write(*drifted.table, wave, before, after);
      before = std::move(after);
    }
  }

  void add_write(const RuledTable& table, std::size_t wave, ItemView before, ItemView after) {
    const KeySchema& key = table.schema->key;
    const bool moves = before && after && key.key_of(before) != key.key_of(after);
    WriteUnits units = units_of(table, moves ? ItemView() : before, after);
    if (moves) {
      const WriteUnits vacating = units_of(table, before, {});
      units = {units.table + vacating.table, units.index + vacating.index};
    }
    const bool in_transaction = moves || (wave == 0 && edits_are_one_transaction());
    if (in_transaction && !table.schema->strongly_consistent_replicas) units.table *= 2;
    append_write(record_, wave, units);
    units_ += units.table + units.index;
    units_in_all_regions_ += (units.table + units.index) * regions_of(*table.schema);
    if (wave == 0) {
      item_read_units_ += units_to_read_edited(table, before, after);
    } else if (moves || !before || !after) {
      item_read_units_ += units_to_read_whole(before, moves, statements_.empty());
    }
  }

  void add_latest_of_each_item(PlanRows& rows) {
    constexpr std::uint64_t reported_at_once = 4096;
    std::uint64_t taken = 0;
    Sorter::Reader sorted = sorter_.read();
    for (bool more = sorted.next(); more;) {
      position_ = sorted.key();
      record_ = sorted.record();
      more = sorted.next();
      if (++taken % reported_at_once == 0) {
        job_->check_stop();
        job_->progress().advance(reported_at_once);
      }
      if (record_.empty() || (more && sorted.key() == position_)) continue;
      rows.add(aliases_[(static_cast<unsigned char>(position_[0]) << 8) + static_cast<unsigned char>(position_[1])],
               record_);
    }
  }

  // The repair of an index key puts the item back in the index.
  [[nodiscard]] bool is_repaired_by_the_rest(const Finding& finding, ItemView repaired) const {
    return finding.kind == Kind::unindexed && repaired && !check_via(*data_, *finding.rule, Side::holder, repaired) &&
           !check_via(*data_, *finding.rule, Side::source, repaired);
  }

  // An item's edits take along whatever follows from them alone.
  [[nodiscard]] std::vector<std::pair<std::size_t, const Finding*>> in_waves(
      const Verdict& verdict, const KeySchema& key, bool edited,
      const std::function<bool(const Finding&)>& waits) const {
    const std::vector<Finding>& findings = verdict.findings;
    const auto has_to_wait = [&](const Finding& finding) { return finding.repairable && waits(finding); };
    std::vector<std::pair<std::size_t, const Finding*>> changes;
    std::vector<const Finding*> later;
    for (const Finding& finding : findings) {
      if (is_repaired_by_the_rest(finding, verdict.repaired)) continue;
      const auto feeds_it = [&](const Finding* earlier) {
        return feeds_holder(*earlier->rule, *finding.rule) ||
               (earlier->reshapes(key) && earlier->path.overlaps(finding.path));
      };
      // Nothing may be left to write under the old key.
      const bool moves = finding.kind == Kind::stale && finding.reshapes(key);
      if (edited && !waits(finding) && std::ranges::none_of(later, feeds_it) &&
          !(moves && std::ranges::any_of(findings, has_to_wait))) {
        changes.emplace_back(0, &finding);
      } else {
        later.push_back(&finding);
      }
    }
    const std::vector<std::size_t> waves = waves_.of(later, key);
    for (std::size_t i = 0; i < later.size(); ++i) changes.emplace_back(waves[i], later[i]);
    std::ranges::stable_sort(changes, {}, [](const auto& change) { return change.first; });
    return changes;
  }

  // Enough to decide and guard again; the rest of the item stays out of the plan.
  static Item reviewed_part(const Drifted& drifted, std::span<const Mutation> edits) {
    if (edits.empty()) return project(drifted.item, drifted.table->projection);
    std::vector<std::string> names = *drifted.table->projection;
    for (const Mutation& edit : edits) {
      if (!edit.path.empty()) names.push_back(edit.path.root());
      for (const Path& path : edit.reads) names.push_back(path.root());
    }
    return project(drifted.item, projection_of(std::move(names)));
  }

  // A global table's description may or may not list its own region.
  static double regions_of(const TableSchema& table) {
    const std::vector<std::string>& replicas = table.replica_regions;
    return static_cast<double>(replicas.size()) +
           (!replicas.empty() && std::ranges::contains(replicas, table.region()) ? 0 : 1);
  }

  // `touch` can change what an index holds, and so the price.
  [[nodiscard]] WriteUnits units_of(const RuledTable& table, ItemView before, ItemView after) const {
    Item touched;
    try {
      const std::vector<Action> touches = touch_actions(table, before, after, {}, now_);
      if (after && !touches.empty()) touched = apply_actions(after, touches);
    } catch (const Error&) {
      touched = {};  // apply reports it
    }
    return write_units(*table.schema, before, touched ? touched : after);
  }

  std::string facts(PlanRows& rows) const {
    const ApplyReads reads =
        estimate_apply_reads(*data_, rows.staged, data_->reader().usage().read_units - units_read_before_);
    std::string text;
    JsonWriter json(text);
    json.begin_object()
        .field("created", job_->clock().now())
        .field("read_units", std::ceil(reads.units + item_read_units_));
    json.field("statements", statement_count_).field("knows_prior_drift", statement_count_ > 0);
    json.field("pending", rows.totals.states[State::pending]).field("blocked", rows.totals.states[State::blocked]);
    json.field("writes", rows.totals.writes).field("table_write_units", rows.totals.table_write_units);
    json.field("index_write_units", rows.totals.index_write_units).field("scans_unpriced", !reads.scans_priced);
    json.field("replication", units_ > 0 ? units_in_all_regions_ / units_ : 1);
    json.field("infrequent_access", std::ranges::any_of(data_->tables(), [](const auto& table) {
                 return table.second.schema->infrequent_access;
               }));
    json.field("edited_items", rows.edited.items).field("edited_groups", rows.edited.groups);
    json.field("has_bonds", !bonds_.empty()).key("effects").begin_object();
    for (const EntityEffects& each : rows.effects.counts())
      json.key(each.entity)
          .begin_array()
          .value(each.created)
          .value(each.changed)
          .value(each.moved)
          .value(each.deleted)
          .end_array();
    json.end_object().key("scans").begin_object();
    for (const auto& [alias, times] : reads.scans) json.field(alias, times);
    json.end_object().end_object();
    return text;
  }

  const Dataset* data_;
  const Job* job_;
  std::string statements_;
  DraftFile file_;
  Waves waves_;
  Seconds now_ = job_->clock().now();
  double units_read_before_ = data_->reader().usage().read_units;
  std::vector<std::string> aliases_;
  Sorter sorter_;
  std::uint64_t items_ = 0;
  double units_ = 0;
  double units_in_all_regions_ = 0;
  std::uint32_t statement_count_ = 0;
  std::uint64_t edited_items_ = 0;
  double item_read_units_ = 0;
  std::vector<std::int64_t> prior_drift_;
  std::vector<RuleRef> fan_out_;
  std::vector<std::vector<std::pair<std::string, Key>>> bonds_;
  std::string position_;  // the table's number, then the item's ordered key
  std::string record_;    // empty for an item with nothing staged
};

PlanWriter::PlanWriter(const std::string& path, const Dataset& data, const std::string& statements, const Job& job)
    : draft_(std::make_unique<Draft>(path, data, statements, job)) {}
PlanWriter::~PlanWriter() = default;

void PlanWriter::add(const Drifted& drifted) { draft_->add(drifted, drifted.key(), {}, {}); }

void PlanWriter::describe_edits(std::uint32_t statements, std::uint64_t edited_items) {
  draft_->describe_edits(statements, edited_items);
}

void PlanWriter::replace(const Drifted& drifted, const Key& key, std::span<const Mutation> edits,
                         const std::function<bool(const Finding&)>& waits) {
  draft_->add(drifted, key, edits, waits);
}

void PlanWriter::add_prior_drift(const RuledTable& table, const Key& key, const Finding& finding) {
  draft_->add_prior_drift(drift_digest(table.schema->alias, key, finding));
}

void PlanWriter::add_bond(std::vector<std::pair<std::string, Key>> items) { draft_->add_bond(std::move(items)); }
void PlanWriter::add_fan_out(const RuleRef& reference) { draft_->add_fan_out(reference); }
void PlanWriter::finish() { draft_->finish(); }

}  // namespace prejoin
