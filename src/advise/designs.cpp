#include "advise/designs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "advise/operations.h"
#include "value/size.h"

namespace prejoin {
namespace {

constexpr std::array all_designs{Design::embed, Design::duplicate, Design::normalize};
// A list that grows into the limit within this time rules embedding out.
constexpr double planning_years = 5;

double dollars_each(const DesignCost::Line& line, const Rates& rates) {
  return rates.dollars(line.read_units, line.write_units);
}

const DesignCost::Line& line_for(const DesignCost& cost, std::string_view operation) {
  return *std::ranges::find(cost.lines, operation, &DesignCost::Line::operation);
}

double largest_embedded_bytes(const RelationshipFacts& facts) {
  return *facts.parent_size + *facts.max_fan_out * *facts.child_size;
}

std::string why_list_outgrows_item(const Relationship& relationship) {
  const RelationshipFacts& facts = relationship.facts;
  const double bytes = largest_embedded_bytes(facts);
  const std::string sum =
      fmt::format("the largest {} would be {} + {} x {} = {}", relationship.parent, bytes_text(*facts.parent_size),
                  amount_text(*facts.max_fan_out), bytes_text(*facts.child_size), bytes_text(bytes));
  if (bytes > max_item_bytes) return sum + ", past the limit of 400 KB";
  if (const double bytes_a_second = facts.growth.value_or(0) * *facts.child_size; bytes_a_second > 0) {
    const double days = (max_item_bytes - bytes) / bytes_a_second / seconds_per_day;
    if (days > planning_years * 365) return "";
    return fmt::format("{}, and at {} more it reaches 400 KB in {}", sum, rate_text(*facts.growth),
                       amount_of(days, "day"));
  }
  if (facts.growth || bytes < max_item_bytes * crowded_item_share) return "";
  return fmt::format("{}, already {:.0f}% of the limit of 400 KB", sum, 100 * bytes / max_item_bytes);
}

void rule_out(Comparison& comparison) {
  const Relationship& relationship = comparison.relationship;
  std::string& embedding = comparison.designs[0].ruled_out;
  if (relationship.in_list) {
    embedding = fmt::format("one {} can refer to many of {}, and could be inside only one", relationship.holder(),
                            relationship.source());
  } else {
    embedding = why_list_outgrows_item(relationship);
    comparison.outgrows_item = !embedding.empty();
  }
  if (*relationship.facts.copy_size == 0) comparison.designs[1].ruled_out = "nothing is copied";
}

std::vector<BreakEven::Point> chart_points(const Comparison& comparison, const Rates& rates) {
  constexpr int point_count = 41;
  const double now = comparison.relationship.facts.changes.value_or(0);
  const double crossing = comparison.break_even.changes.value_or(now > 0 ? now : 1);
  const double least = std::min(crossing, now > 0 ? now : crossing) / 10;
  const double most = std::max(crossing, now) * 10;
  std::vector<BreakEven::Point> points(point_count);
  for (int i = 0; i < point_count; ++i) {
    BreakEven::Point& point = points[i];
    point.changes = least * std::pow(most / least, static_cast<double>(i) / (point_count - 1));
    std::ranges::transform(comparison.designs, point.dollars.begin(), [&](const DesignCost& cost) {
      const DesignCost::Line& change = line_for(cost, change_operation);
      return cost.dollars - change.dollars + point.changes * seconds_per_month * dollars_each(change, rates);
    });
  }
  return points;
}

BreakEven find_break_even(const Comparison& comparison, const Rates& rates) {
  const DesignCost& duplicate = comparison.of(Design::duplicate);
  const DesignCost& normalize = comparison.of(Design::normalize);
  if (!duplicate.ruled_out.empty()) return {};
  const auto dearer_by = [&](std::string_view operation) {
    return dollars_each(line_for(duplicate, operation), rates) - dollars_each(line_for(normalize, operation), rates);
  };
  const double per_change = dearer_by(change_operation);
  const double per_read = -dearer_by(read_operation);
  if (per_read <= 0 || per_change <= 0) return {.text = "Duplicating never pays: the copy makes no read cheaper."};

  BreakEven even{.reads_per_change = per_change / per_read};
  even.text = fmt::format(
      "A copy saves {} in a million reads and adds {} to a million changes, so it pays above {} for "
      "each change.",
      dollars_text(per_read * 1e6), dollars_text(per_change * 1e6), amount_of(*even.reads_per_change, "read"));
  if (!comparison.relationship.has_rates()) return even;
  const double saved = (normalize.dollars - line_for(normalize, change_operation).dollars) -
                       (duplicate.dollars - line_for(duplicate, change_operation).dollars);
  if (saved > 0) even.changes = saved / seconds_per_month / per_change;
  even.text += even.changes
                   ? fmt::format(" At these rates it breaks even when changes reach {}.", rate_text(*even.changes))
                   : " At these rates it saves nothing, even with no changes.";
  return even;
}

std::string_view design_gerund(Design design) {
  constexpr std::array words{"embedding", "duplicating", "normalizing"};
  return words.at(static_cast<std::size_t>(design));
}

// At the same price, fewer requests win, and then the design with less to go wrong.
bool is_better(const DesignCost& a, const DesignCost& b) {
  constexpr double rounding_noise = 1e-9;
  if (std::abs(a.dollars - b.dollars) > rounding_noise * b.dollars) return a.dollars < b.dollars;
  return a.requests_per_read < b.requests_per_read;
}

std::string reason_for(const Comparison& comparison, const DesignCost& best, const DesignCost* next) {
  const Relationship& relationship = comparison.relationship;
  const RelationshipFacts& facts = relationship.facts;
  std::string reason = fmt::format("It costs {} a month", dollars_text(best.dollars));
  if (next == nullptr) {
    reason += ".";
  } else if (dollars_text(next->dollars) == dollars_text(best.dollars)) {
    reason += fmt::format(", as does {}.", design_gerund(next->design));
  } else {
    reason += fmt::format(", against {} for {}.", dollars_text(next->dollars), design_gerund(next->design));
  }
  const double changes = facts.changes.value_or(0);
  if (best.design == Design::embed) {
    const double room = std::floor((max_item_bytes - largest_embedded_bytes(facts)) / std::max(*facts.child_size, 1.0));
    reason += fmt::format(" The largest {} would be {}, with room for {} more. Embed only if that list is bounded.",
                          relationship.parent, bytes_text(largest_embedded_bytes(facts)), amount_text(room));
  } else if (const auto limit = comparison.break_even.changes) {
    reason += fmt::format(" Changes come at {}, {} the break-even rate of {}.", rate_text(changes),
                          changes <= *limit ? "below" : "above", rate_text(*limit));
  }
  return reason;
}

void recommend(Comparison& comparison) {
  if (!comparison.relationship.has_rates()) {
    const auto ratio = comparison.break_even.reads_per_change;
    comparison.reason = ratio ? fmt::format(
                                    "Duplicate if the value is read more than {} for each change; otherwise "
                                    "normalize.",
                                    amount_of(*ratio, "time"))
                              : "The choice depends on how often these are read together and written.";
    return;
  }
  std::vector<const DesignCost*> ranked;
  for (const Design design : {Design::normalize, Design::embed, Design::duplicate}) {
    const DesignCost& cost = comparison.of(design);
    if (!cost.ruled_out.empty()) continue;
    ranked.insert(std::ranges::find_if(ranked, [&](const DesignCost* other) { return is_better(cost, *other); }),
                  &cost);
  }
  // Today's longest list is no promise about next year's.
  const bool unproven = ranked.front()->design == Design::embed && comparison.relationship.measured &&
                        !comparison.relationship.facts.growth;
  if (unproven) ranked.erase(ranked.begin());
  comparison.recommended = ranked.front()->design;
  comparison.reason = reason_for(comparison, *ranked.front(), ranked.size() > 1 ? ranked[1] : nullptr);
  if (unproven) {
    comparison.reason += fmt::format(
        " Embedding would cost {}, but nothing says that the list stays short: give its growth, or 0 if it is bounded.",
        dollars_text(comparison.of(Design::embed).dollars));
  }
}

}  // namespace

std::string_view design_name(Design design) {
  constexpr std::array names{"embed", "duplicate", "normalize"};
  return names.at(static_cast<std::size_t>(design));
}

bool Relationship::has_rates() const {
  return std::ranges::any_of(std::array{facts.reads, facts.changes, facts.list_reads, facts.child_reads,
                                        facts.child_writes, facts.parent_reads, facts.parent_writes},
                             [](const std::optional<double>& rate) { return rate.value_or(0) > 0; });
}

Comparison compare_designs(const Relationship& relationship, const Rates& rates) {
  Comparison comparison{.relationship = relationship};
  for (const Design design : all_designs) {
    DesignCost cost = count_operations(relationship, design);
    for (DesignCost::Line& line : cost.lines) {
      line.dollars = line.rate * seconds_per_month * dollars_each(line, rates);
      cost.dollars += line.dollars;
    }
    comparison.designs.at(static_cast<std::size_t>(design)) = std::move(cost);
  }
  rule_out(comparison);
  comparison.break_even = find_break_even(comparison, rates);
  if (relationship.has_rates()) comparison.break_even.points = chart_points(comparison, rates);
  recommend(comparison);
  return comparison;
}

}  // namespace prejoin
