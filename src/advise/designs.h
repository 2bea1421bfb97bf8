#pragma once
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "cost/prices.h"
#include "cost/workload.h"

// The arithmetic of embedding, duplicating and normalizing. No I/O.
namespace prejoin {

enum class Design { embed, duplicate, normalize };
[[nodiscard]] std::string_view design_name(Design design);

// A parent and its children, with every size and the fan-out known. A rate that is not given is 0.
struct Relationship {
  RelationshipFacts facts;
  std::string parent = "parent";
  std::string child = "child";
  bool in_list = false;  // the holder has a reference in each element of a list
  double references_per_holder = 1;
  bool measured = false;

  [[nodiscard]] bool has_rates() const;
  [[nodiscard]] bool summary() const { return facts.summary.value_or(false); }
  [[nodiscard]] const std::string& holder() const { return summary() ? parent : child; }
  [[nodiscard]] const std::string& source() const { return summary() ? child : parent; }
};

struct DesignCost {
  // One kind of request.
  struct Line {
    std::string operation;
    double rate = 0;
    double read_units = 0;  // for one request
    double write_units = 0;
    std::string arithmetic{};
    double dollars = 0;  // a month
  };
  Design design = Design::embed;
  std::string ruled_out{};  // why, if it is
  double requests_per_read = 1;
  std::vector<Line> lines{};  // the same operations in each design
  double dollars = 0;
};

// Where duplicating stops being cheaper than normalizing.
struct BreakEven {
  struct Point {
    double changes = 0;
    std::array<double, 3> dollars{};  // by Design
  };
  std::optional<double> changes{};  // a second, given the other rates
  std::optional<double> reads_per_change{};
  std::string text{};
  std::vector<Point> points{};
};

struct Comparison {
  Relationship relationship;
  std::array<DesignCost, 3> designs{};  // by Design
  BreakEven break_even{};
  std::optional<Design> recommended{};  // nothing without rates
  std::string reason{};
  bool outgrows_item = false;  // embedding is ruled out by size

  [[nodiscard]] const DesignCost& of(Design design) const { return designs.at(static_cast<std::size_t>(design)); }
};

// A list that fills this much of an item is taken to be heading for the limit.
constexpr double crowded_item_share = 0.25;

[[nodiscard]] Comparison compare_designs(const Relationship& relationship, const Rates& rates);

}  // namespace prejoin
