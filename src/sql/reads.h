#pragma once
#include <functional>
#include <span>
#include <vector>

#include "sql/database.h"
#include "sql/outline.h"
#include "sql/read_step.h"

namespace prejoin::sql {

struct ReadSettings {
  std::uint64_t memory_bytes = 0;  // for an audit, when the query names `drift`
  bool pushdown = true;
  bool consistent = false;
  // Hears of the reads so far and the next ones, before those begin. It throws to stop the query.
  std::function<void(std::span<const ReadStep>)> approve{};
  const Feeding* feeding = nullptr;
};

// Decides in what order a query's references are read, and reads them: those that their own conditions lead to by key,
// then those whose keys come from rows already read, and a table that has to be scanned once for all that name it.
class Reads {
 public:
  // All must outlive it. It adds to the outline's tests.
  Reads(Outline& outline, const Sources& sources, const Database& database, BlockStore& store, ReadSettings settings,
        const Job& job);

  // What read() would do if every look-up had few enough keys. Reads no item.
  [[nodiscard]] std::vector<ReadStep> plan();
  void read();

  [[nodiscard]] Relations& relations() { return relations_; }
  [[nodiscard]] const std::vector<ReadStep>& steps() const { return steps_; }
  // Of a few whole items, found as the reference's rows were.
  [[nodiscard]] std::vector<std::string> sample_attributes(std::size_t reference) const;
  // The same from the start of the table, for a reference that was read by key; otherwise none.
  [[nodiscard]] std::vector<std::string> sample_whole_source(std::size_t index) const;

 private:
  // How far the reading of one reference has come.
  struct State {
    bool done = false;
    bool looked_up = false;
    std::vector<Link> links{};  // those that may still lead to keys
    bool must_scan = false;
    Route route{};
  };

  [[nodiscard]] const Reference& reference(std::size_t index) const { return outline_->references[index]; }
  // What the reference takes from each item.
  [[nodiscard]] static Projection attributes_needed(const Reference& reference);
  void test_constants(Reference& reference);
  void start(std::size_t index);
  void read_pending();
  bool widen_outward_looks();

  [[nodiscard]] Route route_of(std::size_t index, std::span<const Test> more) const;
  [[nodiscard]] bool needs_scan(std::size_t index) const;
  [[nodiscard]] std::vector<std::size_t> scan_group(std::size_t index) const;
  [[nodiscard]] std::optional<std::size_t> source_for(const Link& link) const;
  bool look_up(std::size_t index);
  [[nodiscard]] std::optional<std::vector<Value>> values_of(const Link& link, std::size_t source, std::size_t most);

  void read_by_key(std::size_t index, Route route, std::string detail);
  void scan(const std::vector<std::size_t>& group);
  void read_file(const std::vector<std::size_t>& group);
  void read_for_edit(const std::vector<std::size_t>& group, const Route& route, const Projection& attributes);
  void read_findings(const std::vector<std::size_t>& group);
  [[nodiscard]] Selection selection_for(std::size_t index, const Route& route) const;
  [[nodiscard]] ReadOptions options_for(const Source& source, const Route& route, Projection attributes) const;
  // False for a plan.
  bool begin(ReadStep step, std::uint64_t expected_items);
  PageSink sink_for(const std::vector<std::size_t>& group, const Route& route);
  void finish(const std::vector<std::size_t>& group);

  Outline* outline_;
  const Sources* sources_;
  const Database* database_;
  BlockStore* store_;
  ReadSettings settings_;
  const Job* job_;
  bool planning_ = false;
  std::vector<State> states_;
  Relations relations_;
  std::vector<ReadStep> steps_;
  std::atomic<std::uint64_t> items_ = 0;  // of the step in hand
};

}  // namespace prejoin::sql
