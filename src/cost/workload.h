#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cost/quantity.h"
#include "expr/statement.h"

// What an application does, as its owner describes it. Rates are for a second, and sizes in bytes.
namespace prejoin {

struct AccessPattern {
  enum class Consistency { eventual, strong, transactional };
  std::string name;
  std::string place{};  // for errors
  std::optional<Statement> statement{};
  bool writes = false;
  double rate = 0;
  std::optional<double> size{};  // of one item
  double items = 1;              // in one request
  Consistency consistency = Consistency::eventual;
  double index_writes = 0;             // index entries written for each item
  std::optional<double> index_size{};  // of one of them; by default the item's
};

// What is said of one parent-and-children relationship. It takes the place of anything measured.
struct RelationshipFacts {
  std::string name;
  std::string place{};
  std::optional<bool> summary{};  // the parent holds a value made from its children, not the other way round
  std::optional<double> fan_out{};
  std::optional<double> max_fan_out{};
  std::optional<double> growth{};  // children that the largest parent gains
  std::optional<double> parent_size{};
  std::optional<double> child_size{};
  std::optional<double> copy_size{};
  std::optional<double> indexes{};  // that hold the copy
  std::optional<double> reads{};    // that need the copied value
  std::optional<double> items_per_read{};
  std::optional<double> parents_per_read{};
  std::optional<double> changes{};     // to the copied value, over all sources
  std::optional<double> list_reads{};  // of a parent with its children
  std::optional<double> items_per_list{};
  std::optional<double> child_reads{};  // by its own key, that need nothing of the parent
  std::optional<double> child_writes{};
  std::optional<double> parent_reads{};  // that need nothing of the children
  std::optional<double> parent_writes{};
};

struct Workload {
  std::string region{};
  double storage = 0;
  double peak = 1;           // the busiest second over the average one
  double utilization = 0.7;  // of provisioned capacity, at the peak
  std::vector<AccessPattern> patterns{};
  std::vector<RelationshipFacts> relationships{};
};

// YAML, and so JSON too. Errors name `file_name`, the line and the column.
[[nodiscard]] Workload parse_workload(const std::string& text, const std::string& file_name);
[[nodiscard]] Workload load_workload(const std::string& path);
[[nodiscard]] double parse_peak(std::string_view text);

// A number of RelationshipFacts, under its name in the file; with dashes, that is its flag too.
struct RelationshipField {
  std::string_view name;
  std::optional<double> RelationshipFacts::* member;
  double (*parse)(std::string_view);
  std::string_view value_name;
  std::string_view help;
};
[[nodiscard]] const std::vector<RelationshipField>& relationship_fields();

}  // namespace prejoin
