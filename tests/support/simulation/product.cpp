#include "support/simulation/product.h"

#include <algorithm>
#include <fstream>

#include "plan/edit.h"
#include "plan/plan_writer.h"
#include "repair/apply.h"
#include "rules/load.h"
#include "support/simulation/tables.h"

namespace prejoin::sim {
namespace {

const EditOptions with_files{.local_files = true};

std::string refusal_of(const std::function<void()>& command) {
  try {
    command();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::unavailable) throw;
    return error.cause();
  }
  return "";
}

}  // namespace

struct Product::Session {
  const Model* model;
  std::shared_ptr<const Rules> rules;
  Store* store;
  Clock* clock;
  Seconds settle;
  TempFolder folder{};
  std::string path = folder.file("plan");
  Progress silence{};
  Catalog catalog{*store, rules->tables()};
  std::optional<Job> job{};
  std::optional<Plan> opened{};

  Plan& plan() {
    if (!opened || opened->path() != path) opened.emplace(path);
    return *opened;
  }

  const Job& new_job() { return job.emplace(*clock, silence); }
  Dataset dataset() { return {*rules, catalog, new_job()}; }
};

Product::Product(const Model& model, const std::string& rules_yaml, Store& store, Clock& clock, Seconds settle)
    : session_(std::make_unique<Session>(&model, parse_rules(rules_yaml, "drawn.yaml"), &store, &clock, settle)) {}

Product::~Product() = default;

std::string Product::save(const std::string& name, const std::string& content) {
  const std::string path = session_->folder.file(name);
  std::ofstream(path) << content;
  return path;
}

std::string Product::plan_drift() {
  return refusal_of([&] {
    const Dataset data = session_->dataset();
    PlanWriter writer(session_->path, data, "", *session_->job);
    audit(data, {.whole_items = true}, [&](const Drifted& drifted) { writer.add(drifted); }, *session_->job);
    writer.finish();
  });
}

std::string Product::plan_statements(const std::string& statements) {
  return refusal_of([&] { plan_edits(session_->path, session_->dataset(), statements, *session_->job, with_files); });
}

std::string Product::plan_retry() {
  Plan earlier(session_->path);
  session_->path += ".retry";
  const Job& job = session_->new_job();
  return refusal_of([&] {
    prejoin::plan_retry(session_->path, {*earlier.rules(), session_->catalog, job}, earlier, job, with_files);
  });
}

StagedItems Product::staged() const {
  StagedItems staged;
  session_->plan().changes({}, [&](const Change& change) {
    const ItemId item = Tables::item_with(change.key);
    const bool moves = change.finding.rule == nullptr && change.finding.path == Path::attribute("PK");
    const std::string path = moves ? "id" : change.finding.path.text();
    const auto part = [&](ValueView value) {
      return moves ? Record{{path, Tables::item_with(with_value_at(change.key, change.finding.path, value)).id}}
                   : Tables::record_from(item, value, path);
    };
    const auto status = std::ranges::find(status_names, state_name(change.state)) - status_names.begin();
    staged[item].push_back(
        {.id = change.id,
         .rule = change.finding.rule == nullptr ? nullptr : &session_->model->rule_of_copy(change.finding.rule->name),
         .path = path,
         .found = part(change.finding.found),
         .expected = part(change.finding.expected),
         .status = static_cast<Status>(status),
         .note = change.note.empty() ? change.finding.reason : change.note,
         .reported_stale = change.note.contains("no longer right")});
  });
  return staged;
}

void Product::reject(const std::vector<std::int64_t>& ids) { session_->plan().reject({.ids = ids}); }

void Product::restore(const std::vector<std::int64_t>& ids) { session_->plan().restore({.ids = ids}); }

std::string Product::run(Run& run) {
  const ApplyOptions options{.settle = session_->settle, .limit = run.limit, .atomic = run.atomic};
  ApplyResult result;
  try {
    const std::string refusal = refusal_of([&] {
      result = (run.undoes ? undo : apply)(session_->plan(), *session_->store, session_->catalog, options,
                                           session_->new_job());
    });
    run.end = !refusal.empty()    ? Run::End::refused
              : result.stopped    ? Run::End::stopped
              : result.complete() ? Run::End::complete
                                  : Run::End::incomplete;
    if (!refusal.empty()) return "refused: " + refusal;
  } catch (const ProcessDied&) {
    session_->opened.reset();
    run.end = Run::End::died;
    return "the process died";
  }
  run.left = result.left;
  return fmt::format("exit {}{}: {} left, {} found stale", result.complete() ? 0 : 2, result.stopped ? ", stopped" : "",
                     result.left, result.unplanned_count);
}

void Product::request_stop() { session_->job->request_stop(); }

}  // namespace prejoin::sim
