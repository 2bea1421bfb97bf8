#include "rules/mutation.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace prejoin {

bool Mutation::is_written_on(ItemView item) const {
  return (item || path.empty()) && value_at(item, path) == expected.view();
}

bool Mutation::is_unwritten_on(ItemView item) const {
  return (item || path.empty()) && value_at(item, path) == found.view();
}

Mutation repair_of(Finding finding) {
  return {.rule = finding.rule,
          .path = std::move(finding.path),
          .element = std::move(finding.element),
          .found = std::move(finding.found),
          .expected = std::move(finding.expected),
          .ref = std::move(finding.ref),
          .source = std::move(finding.source)};
}

Finding report_of(const Mutation& mutation) {
  Kind drift = !mutation.found ? Kind::missing : !mutation.expected ? Kind::extra : Kind::stale;
  if (mutation.puts()) drift = Kind::missing_item;
  if (mutation.deletes() || mutation.removes_elements()) drift = Kind::orphan;
  return {.rule = mutation.rule,
          .kind = mutation.is_edit() ? Kind::edit : drift,
          .path = mutation.path,
          .element = mutation.element,
          .found = mutation.found,
          .expected = mutation.expected,
          .ref = mutation.ref,
          .source = mutation.source,
          .repairable = true};
}

std::vector<Path> paths_read(const Mutation& mutation) {
  std::vector<Path> paths = mutation.reads;
  if (mutation.is_edit() || mutation.path.empty()) return paths;
  const Rule& rule = *mutation.rule;
  if (mutation.removes_elements()) {
    for (const Path& path : rule.holder_reads) {
      if (!path.overlaps(mutation.path)) paths.push_back(path);
    }
    return paths;
  }
  const auto note = [&](const Expr& node) {
    if (node.op != Op::path && node.op != Op::item_path && node.op != Op::element) return;
    Path path = node.op == Op::item_path ? node.path : mutation.element / node.path;
    if (!path.is_attribute() || !std::ranges::contains(rule.holder_captures, path.root()))
      paths.push_back(std::move(path));
  };
  rule.where.walk(note);
  for (const Join& join : rule.joins) join.holder.walk(note);
  const auto in_element = mutation.path.steps | std::views::drop(mutation.element.steps.size());
  for (const Copy& copy : rule.copies) {
    if (std::ranges::equal(copy.path.steps, in_element)) copy.from_terms.walk(note);
  }
  return paths;
}

}  // namespace prejoin
