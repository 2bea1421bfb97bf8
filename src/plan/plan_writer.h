#pragma once
#include <memory>
#include <string>

#include "audit/audit.h"

namespace prejoin {

// Builds a plan beside its path and moves it there on finish(), so that a failure leaves nothing behind.
// Stage all drift with: audit(data, {.whole_items = true}, [&](const Drifted& item) { writer.add(item); }, job).
class PlanWriter {
 public:
  // Refuses to replace a file that is not a plan, or a plan whose journal is all that could undo its writes.
  PlanWriter(const std::string& path, const Dataset& data, const std::string& statements, const Job& job);
  ~PlanWriter();

  // Each item at most once, and whole; absent for one that an edit adds. Findings with nothing to write are blocked.
  void add(const Drifted& drifted);
  void finish();

 private:
  class Draft;
  std::unique_ptr<Draft> draft_;
};

}  // namespace prejoin
