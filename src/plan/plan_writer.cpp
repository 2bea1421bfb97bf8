#include "plan/plan_writer.h"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "cost/units.h"
#include "plan/draft_file.h"
#include "plan/format.h"
#include "plan/read_estimate.h"
#include "plan/waves.h"
#include "rules/touch.h"

namespace prejoin {
namespace {

using sqlite::Blob;

sqlite::Database open_draft(const std::string& path) {
  sqlite::Database database(path, plan_format, sqlite::Database::Open::or_create);
  database.execute(
      "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768; PRAGMA temp.cache_size = -32768; "
      "CREATE TEMP TABLE group_ids (digest BLOB PRIMARY KEY, id INTEGER) WITHOUT ROWID; BEGIN");
  return database;
}

}  // namespace

class PlanWriter::Draft {
 public:
  Draft(const std::string& path, const Dataset& data, std::string statements, const Job& job)
      : data_(&data),
        job_(&job),
        statements_(std::move(statements)),
        file_(path),
        database_(open_draft(file_.path())),
        waves_(data.rules()),
        staged_(data.rules().rules().size()) {
    if (!statements_.empty()) database_.execute("CREATE UNIQUE INDEX items_by_key ON items (table_alias, key)");
  }

  void add(const Drifted& drifted, const Key& key, const std::function<bool(const Finding&)>& waits) {
    const std::vector<std::pair<std::size_t, const Finding*>> changes = in_waves(drifted.verdict->findings, waits);
    if (changes.empty()) return;
    const TableSchema& table = *drifted.table->schema;
    const std::int64_t item_id = ++last_item_;
    insert_item_
        .with(item_id, table.alias, Blob{key.bytes()}, Blob{reviewed_part(drifted).bytes()}, last_change_ + 1,
              last_change_ + std::ssize(changes))
        .run();
    packing::append(unhashed_, table.alias);
    packing::append(unhashed_, key.bytes());

    Item before(drifted.item);
    for (auto next = changes.begin(); next != changes.end();) {
      const std::size_t wave = next->first;
      const std::int64_t first_change = last_change_ + 1;
      const bool last_wave = wave == changes.back().first && drifted.verdict->settled;
      Item after = last_wave ? drifted.verdict->settled : before;
      const Finding* lead = nullptr;
      for (; next != changes.end() && next->first == wave; ++next) {
        const Finding& change = *next->second;
        add_change(item_id, table.alias, change);
        if (!change.repairable) continue;
        if (lead == nullptr) lead = &change;
        if (!last_wave) after = with_value_at(after, change.path, change.expected);
      }
      if (lead == nullptr) continue;
      // Writes are sent in this order, so that a batch has few sources to read.
      const std::string batch_key = table.alias + '\0' + lead->ref.bytes();
      const WriteUnits units = write_units(table, before, touched(*drifted.table, before, after));
      insert_write_.with(first_change, last_change_, item_id, wave, Blob{batch_key}, units.table, units.index).run();
      before = std::move(after);
    }
    constexpr std::size_t hashed_at_once = 1 << 20;
    if (unhashed_.size() > hashed_at_once) unhashed_ = sha256_hex(unhashed_);
  }

  void remove(const std::string& table, const Key& key) {
    if (!find_item_.with(table, Blob{key.bytes()}).next()) return;
    const std::string sql = fmt::format(
        "DELETE FROM items WHERE id = {0}; DELETE FROM changes WHERE id BETWEEN {1} AND {2}; "
        "DELETE FROM writes WHERE first_change BETWEEN {1} AND {2}",
        find_item_.integer(0), find_item_.integer(1), find_item_.integer(2));
    find_item_.reset();
    database_.execute(sql);
  }

  void add_fan_out(const RuleRef& reference) {
    insert_fan_out_.with(reference.rule->name, Blob{reference.ref.bytes()}).run();
    staged_[reference.rule->index].fans_out = true;
  }

  void finish() {
    find_item_.reset();
    find_group_.reset();
    database_.execute(
        "CREATE INDEX writes_in_order ON writes (wave, batch_key); CREATE INDEX changes_by_group ON changes "
        "(group_id); "
        "CREATE INDEX rejected ON changes (id) WHERE state = 2; "
        "INSERT INTO change_groups SELECT group_id, count(*) FROM changes GROUP BY 1; "
        "CREATE INDEX groups_by_size ON change_groups (changes DESC)");
    std::vector<std::string> aliases;
    for (const auto& [alias, table] : data_->tables()) aliases.push_back(alias);
    const std::string made_for = Destination::of(data_->catalog(), aliases, *job_).json();
    sqlite::Statement about = database_.prepare("INSERT INTO about VALUES (?, ?)");
    const auto set = [&](std::string_view name, const std::string& value) { about.with(name, value).run(); };
    set("rules", data_->rules().text());
    set("statements", statements_);
    set("made_for", made_for);
    set("facts", facts());
    set("hash", sha256_hex(unhashed_ + data_->rules().text() + made_for));
    database_.execute("COMMIT");
    file_.publish(job_->progress());
  }

 private:
  // Edits are wave 0, and take along whatever follows from them on the same item.
  [[nodiscard]] std::vector<std::pair<std::size_t, const Finding*>> in_waves(
      const std::vector<Finding>& findings, const std::function<bool(const Finding&)>& waits) const {
    const bool edited = std::ranges::contains(findings, nullptr, &Finding::rule);
    std::vector<std::pair<std::size_t, const Finding*>> changes;
    std::vector<const Finding*> later;
    for (const Finding& finding : findings) {
      const auto feeds_it = [&](const Finding* earlier) { return feeds_holder(*earlier->rule, *finding.rule); };
      if (finding.rule == nullptr || (edited && !waits(finding) && std::ranges::none_of(later, feeds_it))) {
        changes.emplace_back(0, &finding);
      } else {
        later.push_back(&finding);
      }
    }
    const std::vector<std::size_t> waves = waves_.of(later);
    for (std::size_t i = 0; i < later.size(); ++i) changes.emplace_back(waves[i], later[i]);
    std::ranges::stable_sort(changes, {}, [](const auto& change) { return change.first; });
    return changes;
  }

  // Enough to decide and guard again; the rest of the item stays out of the plan.
  static Item reviewed_part(const Drifted& drifted) {
    if (!std::ranges::contains(drifted.verdict->findings, nullptr, &Finding::rule)) {
      return project(drifted.item, drifted.table->projection);
    }
    std::vector<std::string> names = *drifted.table->projection;
    for (const Finding& finding : drifted.verdict->findings) {
      if (!finding.path.empty()) names.push_back(finding.path.root());
      for (const Path& path : finding.reads) names.push_back(path.root());
    }
    return project(drifted.item, projection_of(std::move(names)));
  }

  // `touch` can change what an index holds, and so the price.
  [[nodiscard]] Item touched(const RuledTable& table, ItemView before, ItemView after) const {
    try {
      return after ? apply_actions(after, touch_actions(table, before, after, {}, job_->clock().now())) : Item();
    } catch (const Error&) {
      return Item(after);  // apply reports it
    }
  }

  void add_change(std::int64_t item_id, const std::string& table, const Finding& change) {
    const std::string_view rule = change.rule == nullptr ? std::string_view() : change.rule->name;
    const std::string path = change.path.text();
    std::string reads;
    for (const Path& read : change.reads) packing::append(reads, read.text());
    const std::size_t start = unhashed_.size();
    const std::string shape = change.element.empty() ? path : path_in_any_element(change).text();
    for (const std::string_view part :
         std::initializer_list<std::string_view>{table, rule, kind_name(change.kind), shape, change.found.bytes(),
                                                 change.expected.bytes(), change.reason}) {
      packing::append(unhashed_, part);
    }
    const std::int64_t group = group_of(std::string_view(unhashed_).substr(start));
    packing::append(unhashed_, path);
    insert_change_
        .with(++last_change_, item_id, group, rule, static_cast<int>(change.kind), path, change.element.steps.size(),
              Blob{change.found.bytes()}, Blob{change.expected.bytes()}, Blob{change.ref.bytes()},
              Blob{change.source.bytes()}, Blob{reads}, change.reason,
              static_cast<int>(change.repairable ? State::pending : State::blocked))
        .run();
    if (change.rule == nullptr || !change.repairable) return;
    ++staged_[change.rule->index].changes;
    staged_[change.rule->index].sources += change.sources;
  }

  std::int64_t group_of(std::string_view identity) {
    const XXH128_hash_t digest = XXH3_128bits(identity.data(), identity.size());
    if (XXH128_isEqual(digest, last_digest_) != 0) return last_group_;
    last_digest_ = digest;
    const Blob bytes{{reinterpret_cast<const char*>(&digest), sizeof digest}};
    if (find_group_.with(bytes).next()) return last_group_ = find_group_.integer(0);
    insert_group_.with(bytes, ++groups_).run();
    return last_group_ = groups_;
  }

  std::string facts() {
    // GROUP BY sorts, where DISTINCT would seek all over a tree that outgrows the cache.
    sqlite::Statement distinct =
        database_.prepare("SELECT count(*) FROM (SELECT 1 FROM changes WHERE rule = ? AND state = 0 GROUP BY ref)");
    for (const Rule& rule : data_->rules().rules()) {
      StagedForRule& staged = staged_[rule.index];
      if (staged.changes > 0 && rule.source != nullptr && distinct.with(rule.name).next())
        staged.references = distinct.integer(0);
    }
    const auto [units, scans] = estimate_apply_reads(*data_, staged_);
    std::string text;
    JsonWriter json(text);
    json.begin_object().field("created", job_->clock().now()).field("read_units", std::ceil(units));
    json.field("infrequent_access", std::ranges::any_of(data_->tables(), [](const auto& table) {
                 return table.second.schema->infrequent_access;
               }));
    json.key("scans").begin_object();
    for (const auto& [alias, times] : scans) json.field(alias, times);
    json.end_object().end_object();
    return text;
  }

  const Dataset* data_;
  const Job* job_;
  std::string statements_;
  DraftFile file_;
  sqlite::Database database_;
  sqlite::Statement insert_item_ = database_.prepare("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?)");
  sqlite::Statement find_item_ =
      database_.prepare("SELECT id, first_change, last_change FROM items WHERE table_alias = ? AND key = ?");
  sqlite::Statement insert_change_ =
      database_.prepare("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '')");
  sqlite::Statement insert_write_ = database_.prepare("INSERT INTO writes VALUES (?, ?, ?, ?, ?, ?, ?)");
  sqlite::Statement insert_fan_out_ = database_.prepare("INSERT OR IGNORE INTO fan_out VALUES (?, ?)");
  sqlite::Statement find_group_ = database_.prepare("SELECT id FROM group_ids WHERE digest = ?");
  sqlite::Statement insert_group_ = database_.prepare("INSERT INTO group_ids VALUES (?, ?)");
  Waves waves_;
  std::vector<StagedForRule> staged_;  // by Rule::index
  std::string unhashed_;               // the digest so far, then what has been added since
  std::int64_t last_item_ = 0;
  std::int64_t last_change_ = 0;
  std::int64_t groups_ = 0;
  XXH128_hash_t last_digest_{};
  std::int64_t last_group_ = 0;
};

PlanWriter::PlanWriter(const std::string& path, const Dataset& data, const std::string& statements, const Job& job)
    : draft_(std::make_unique<Draft>(path, data, statements, job)) {}
PlanWriter::~PlanWriter() = default;

void PlanWriter::add(const Drifted& drifted) {
  draft_->add(drifted, drifted.table->schema->key.key_of(drifted.item), {});
}

void PlanWriter::replace(const Drifted& drifted, const Key& key, const std::function<bool(const Finding&)>& waits) {
  draft_->remove(drifted.table->schema->alias, key);
  draft_->add(drifted, key, waits);
}

void PlanWriter::add_fan_out(const RuleRef& reference) { draft_->add_fan_out(reference); }
void PlanWriter::finish() { draft_->finish(); }

}  // namespace prejoin
