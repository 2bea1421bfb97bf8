#pragma once
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "app/plan_shelf.h"
#include "base/file.h"
#include "plan/plan.h"
#include "server/workbench.h"

namespace prejoin {
struct Discovery;
struct Measurements;
namespace sql {
class Result;
}
}  // namespace prejoin

namespace prejoin::server {

// One value that several threads read and replace.
template <typename Held>
class Guarded {
 public:
  [[nodiscard]] Held get() const {
    const std::scoped_lock lock(mutex_);
    return held_;
  }
  void set(Held value) {
    const std::scoped_lock lock(mutex_);
    std::swap(held_, value);
  }
  template <typename Use>
  auto with(const Use& use) {
    const std::scoped_lock lock(mutex_);
    return use(held_);
  }

 private:
  mutable std::mutex mutex_;
  Held held_{};
};

// What the calls share from launch to exit. Thread-safe.
struct Session {
  struct Run {
    std::string plan;
    std::uint64_t task;
  };

  explicit Session(WorkbenchOptions given);

  // Opens the rules and the data afresh. If that fails, those already open stay.
  void open();
  // Why nothing may be applied or undone; empty if it may.
  [[nodiscard]] std::string read_only_reason() const;
  // Whether or not it exists yet.
  [[nodiscard]] std::string rules_file() const;

  const WorkbenchOptions options;
  PlanShelf plans;
  TempFolder downloads;
  Guarded<std::shared_ptr<Workspace>> workspace;
  Guarded<std::optional<Run>> running;
  Guarded<std::map<std::string, Destination>> destinations;  // where plans would be written, by tables and rules
  Guarded<std::map<std::uint64_t, std::shared_ptr<const sql::Result>>> results;  // by task
  Guarded<std::string> download;  // the name of the one file in `downloads` that is ready
  Guarded<std::shared_ptr<const Discovery>> discovery;
  Guarded<std::shared_ptr<const Measurements>> measurements;
};

}  // namespace prejoin::server
