#include "audit/scope.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "access/join_route.h"
#include "rules/contribution.h"
#include "value/json.h"

namespace prejoin {
namespace {

// A spool is written once and read in order, which a file does as quickly as memory.
constexpr std::uint64_t most_spool_bytes = 8 << 20;

}  // namespace

Key AuditedTable::key_of(ItemView item) const {
  if (Key key = schema().key.key_of(item)) return key;
  throw bad_input(fmt::format("An item of table {} lacks part of its key ({}): {:.200}", schema().alias,
                              fmt::join(schema().key.names(), ", "), plain_json(item)),
                  "Correct the item, or the table's `key` in the rules file.");
}

AuditScope::AuditScope(const Dataset& dataset, const AuditOptions& options)
    : data(&dataset),
      where(options.where),
      enabled(options.rules.empty() ? RuleSet::all() : RuleSet()),
      whole_items(options.whole_items && !dataset.reader().capabilities().live),
      memory_bytes(options.memory_bytes) {
  for (const std::string& name : options.rules) enabled.add(dataset.rules().rule(name));
  read = enabled;
  for (const Rule& rule : dataset.rules().rules()) {
    if (!enabled.has(rule) || !rule.reshapes()) continue;
    for (const Rule* other : dataset.table_of(*rule.holder).holder_rules) {
      if (minds(rule, *other) || (rule.create && may_overlap(*rule.holder, *other->holder))) read.add(*other);
    }
  }

  for (const auto& [alias, ruled] : dataset.tables()) {
    AuditedTable table{.ruled = &ruled, .index = tables.size()};
    const auto add = [&](const Rule* rule, const Entity* entity, std::vector<const Rule*>& rules) {
      rules.push_back(rule);
      if (!std::ranges::contains(table.entities, entity)) table.entities.push_back(entity);
    };
    for (const Rule* rule : ruled.holder_rules) {
      if (!enabled.has(*rule)) continue;
      add(rule, rule->holder, table.holder_rules);
      if (rule->create || rule->move) table.placing_rules.push_back(rule);
    }
    for (const Rule* rule : ruled.source_rules) {
      if (read.has(*rule)) add(rule, rule->source, table.source_rules);
    }
    if (table.entities.empty()) continue;
    for (const Rule* rule : table.holder_rules) table.revisited.push_back(rule->holder);
    for (const Rule* rule : table.source_rules) {
      if (rule->stage > 0 || !rule->source_via.empty()) table.revisited.push_back(rule->source);
    }
    if (!whole_items || table.holder_rules.empty()) table.projection = ruled.projection;
    where.walk([&](const Expr& node) {
      if (node.op != Op::path || !table.projection) return;
      table.projection->push_back(node.path.root());
      table.projection = projection_of(std::move(*table.projection));
    });
    tables.push_back(std::move(table));
  }
}

std::uint64_t AuditScope::spool_bytes() const { return std::min(most_spool_bytes, memory_bytes / 16); }

RuleSet AuditScope::feeding(std::span<const Rule* const> rules) const {
  RuleSet found;
  const std::vector<Rule>& all = data->rules().rules();
  for (const Rule& earlier : std::views::reverse(all)) {
    const auto takes_from_it = [&](const Rule* rule) { return feeds_source(earlier, *rule); };
    const auto passes_it_on = [&](const Rule& later) { return found.has(later) && feeds_holder(earlier, later); };
    // One that deletes or moves the item can overrule the others.
    found.set(earlier, enabled.has(earlier) && (earlier.reshapes() || std::ranges::any_of(rules, takes_from_it) ||
                                                std::ranges::any_of(all, passes_it_on)));
  }
  return found;
}

const Entity* AuditScope::selected_as(std::span<const Entity* const> entities, ItemView item) const {
  thread_local Member member;
  const auto selects = [&](const Entity* entity) {
    try {
      return member.test(*entity, item) != Fit::no && holds(where, member.scope());
    } catch (const Error&) {
      return true;
    }
  };
  const auto first = std::ranges::find_if(entities, selects);
  return first == entities.end() ? nullptr : *first;
}

void AuditScope::check_routes(const AuditedTable& table, ItemView item, Verdict& verdict) const {
  const auto check = [&](const Rule& rule, Side side) {
    const Entity& entity = side == Side::holder ? *rule.holder : *rule.source;
    const bool faulty = std::ranges::contains(verdict.findings, Kind::invalid, &Finding::kind);
    if (faulty && Member().test(entity, item) != Fit::yes) return;
    if (auto finding = check_via(*data, rule, side, item)) verdict.findings.push_back(std::move(*finding));
  };
  for (const Rule* rule : table.holder_rules) {
    if (!rule->via.empty()) check(*rule, Side::holder);
  }
  for (const Rule* rule : table.source_rules) {
    if (!rule->source_via.empty()) check(*rule, Side::source);
  }
}

void check_as_source(std::span<const Rule* const> rules, const AuditedTable& table, ItemView item, Verdict& verdict) {
  for (const Rule* rule : rules) {
    std::optional<Finding> finding =
        invalid_source(*rule, table.schema().key, verdict.repaired ? verdict.repaired.view() : item);
    // It may be the rule's holder too.
    const auto same = [&](const Finding& other) { return other.rule == rule && other.reason == finding->reason; };
    if (finding && std::ranges::none_of(verdict.findings, same)) verdict.findings.push_back(std::move(*finding));
  }
}

}  // namespace prejoin
