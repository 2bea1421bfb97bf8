#pragma once
#include <memory>
#include <string>

#include "base/job.h"
#include "store/store.h"
#include "support/simulation/trial.h"

namespace prejoin::sim {

// The only way from the apply simulation to the code under test. The plan stays open until the process dies,
// since opening it would be a quarter of what a seed costs.
class Product {
 public:
  Product(const Model& model, const std::string& rules_yaml, Store& store, Clock& clock, Seconds settle);
  ~Product();

  // Returns the file's path.
  std::string save(const std::string& name, const std::string& content);

  // These return why they refused, or nothing.
  std::string plan_drift();
  std::string plan_statements(const std::string& statements);
  // The new plan takes the place of the old.
  std::string plan_retry();

  [[nodiscard]] StagedItems staged() const;
  void reject(const std::vector<std::int64_t>& ids);
  void restore(const std::vector<std::int64_t>& ids);

  // Fills in how it ended, and returns what it said.
  std::string run(Run& run);
  // As Ctrl-C does, during a run.
  void request_stop();

 private:
  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace prejoin::sim
