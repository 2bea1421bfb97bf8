#pragma once
#include <initializer_list>
#include <string>
#include <vector>

#include "access/dataset.h"
#include "base/file.h"
#include "repair/apply.h"
#include "support/manual_clock.h"
#include "support/simulated_store.h"
#include "support/values.h"

namespace prejoin {

// One table, `t`, with key PK and SK, under some rules: the shortest way from items to findings and repairs.
class World {
 public:
  // Items are plain JSON in which ' stands for ". Each index is on one text attribute, and is named after it.
  World(const std::string& rules, const std::vector<std::string>& items, const std::vector<std::string>& indexes = {},
        const std::function<void(TableSchema&)>& adjust = {});

  [[nodiscard]] static Key key(const std::string& partition, const std::string& sort = "-");
  // SK is "-" unless given.
  void put(const std::string& item);
  // Without its key.
  [[nodiscard]] Item item(const std::string& partition, const std::string& sort = "-") const;
  [[nodiscard]] std::size_t writes() const { return store.usage().writes; }

  // "PK kind path expected (reason)" for each finding, sorted.
  [[nodiscard]] std::vector<std::string> audit();
  Plan plan();
  Plan plan(const std::string& statements);
  ApplyResult apply(Plan& staged, const ApplyOptions& options = {});
  ApplyResult undo(Plan& staged);
  ApplyResult repair_all();

  ManualClock clock;
  Progress progress;
  Job job{clock, progress};
  Dice dice{1};
  SimulatedStore store{dice, clock};
  TempFolder folder;
  std::shared_ptr<const Rules> parsed;
  Catalog catalog;
  std::optional<Dataset> data;
};

// "state PK path: note" for each change, sorted.
[[nodiscard]] std::vector<std::string> states_of(const Plan& plan);

using Lines = std::vector<std::string>;

// Users and posts, with a version that repairs advance. Rules follow.
constexpr const char* blog_entities = R"(
entities:
  user: {table: t, match: {PK: "U#${userId}"}}
  post: {table: t, match: {PK: "P#${postId}"}, touch: {v: increment}}
rules:
)";

}  // namespace prejoin
