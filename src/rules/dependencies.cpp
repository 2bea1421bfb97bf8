#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>

#include "base/error.h"
#include "expr/exclusion.h"
#include "rules/analysis.h"

namespace prejoin {
namespace {

bool any_overlaps(const std::vector<Path>& paths, const Path& path) {
  return std::ranges::any_of(paths, [&](const Path& each) { return each.overlaps(path); });
}

// The entity's patterns, and its `where` tests of the form path = literal.
std::vector<Match> distinguishing_tests(const Entity& entity) {
  std::vector<Match> tests = entity.match;
  for (const Expr& test : entity.where.conjuncts()) {
    std::string text;
    if (test.op == Op::equal && test.args[0].op == Op::path && append_text_form(text, test.args[1].literal) &&
        !text.contains("${")) {
      tests.push_back({test.args[0].path, Pattern(text)});
    }
  }
  return tests;
}

bool includes(const Entity& outer, const Entity& inner) {
  return outer.table == inner.table && (outer.where.always() || outer.where == inner.where) &&
         std::ranges::all_of(outer.match, [&](const Match& wide) {
           return std::ranges::any_of(inner.match, [&](const Match& narrow) {
             return wide.path == narrow.path && wide.pattern.prefix() == narrow.pattern.prefix() &&
                    std::ranges::equal(wide.pattern.captures(), narrow.pattern.captures(), {}, &Pattern::Capture::until,
                                       &Pattern::Capture::until);
           });
         });
}

bool takes_out_elements(const Rule& rule) {
  return rule.repair && rule.orphans == Rule::Orphans::delete_holder && !rule.each.empty();
}

// Whether it may add or take away some of what the later rule has as sources, if their entities overlap.
bool decides_what_exists(const Rule& earlier, const Rule& later) {
  if (!earlier.repair || later.source == nullptr) return false;
  if (takes_out_elements(earlier)) return reads_on_source(later, earlier.each);
  return (earlier.makes_holders() || earlier.deletes_holders()) &&
         !exclude_each_other(earlier.where, later.source_where);
}

// A written path that passes the test. Every write also moves the entity's `touch` paths.
template <typename Test>
std::optional<Path> written_path(const Rule& rule, Test test) {
  if (!rule.repair || (rule.writes.empty() && !takes_out_elements(rule))) return std::nullopt;
  for (const Path& path : rule.writes) {
    if (test(path)) return path;
  }
  for (const Touch& touch : rule.holder->touch) {
    if (test(touch.path)) return touch.path;
  }
  return std::nullopt;
}

bool may_feed(const Rule& earlier, const Entity* entity, const Rule& later, bool (*reads)(const Rule&, const Path&)) {
  return entity != nullptr && written_path(earlier, [&](const Path& path) { return reads(later, path); }) &&
         may_overlap(*earlier.holder, *entity);
}

bool may_feed_holder(const Rule& earlier, const Rule& later) {
  return may_feed(earlier, later.holder, later, reads_on_holder) ||
         (takes_out_elements(earlier) && reads_on_holder(later, earlier.each) &&
          may_overlap(*earlier.holder, *later.holder));
}

bool may_feed_source(const Rule& earlier, const Rule& later) {
  return may_feed(earlier, later.source, later, reads_on_source) ||
         (decides_what_exists(earlier, later) && may_overlap(*earlier.holder, *later.source));
}

// The path through which `earlier` feeds `later` beyond doubt. Entities that merely might overlap do not count, nor do
// key patterns, since a move keeps an item in its entity. The empty path if it is through which items exist.
std::optional<Path> sure_link(const Rule& earlier, const Rule& later) {
  const auto through = [&](const Entity* entity, const std::vector<Path>& reads) -> std::optional<Path> {
    if (entity == nullptr || !(includes(*entity, *earlier.holder) || includes(*earlier.holder, *entity))) return {};
    return written_path(earlier, [&](const Path& path) {
      bool in_where = false;
      entity->where.walk([&](const Expr& node) { in_where |= node.op == Op::path && node.path.overlaps(path); });
      return in_where || any_overlaps(reads, path);
    });
  };
  if (decides_what_exists(earlier, later) &&
      (includes(*later.source, *earlier.holder) || includes(*earlier.holder, *later.source)))
    return earlier.each;
  const std::optional<Path> on_holder = through(later.holder, later.holder_reads);
  return on_holder ? on_holder : through(later.source, later.source_reads);
}

// For each rule, those that it waits for.
class Graph {
 public:
  explicit Graph(std::size_t size) : before_(size) {}

  void add(std::size_t earlier, std::size_t later) { before_[later].push_back(earlier); }

  [[nodiscard]] bool waits_for(std::size_t rule, std::size_t other) const {
    std::vector<char> seen(before_.size());
    std::vector<std::size_t> order;
    visit(rule, seen, order);
    return seen[other] != 0;
  }

  [[nodiscard]] std::vector<std::size_t> sorted() const {
    std::vector<char> seen(before_.size());
    std::vector<std::size_t> order;
    for (std::size_t rule = 0; rule < before_.size(); ++rule) visit(rule, seen, order);
    return order;
  }

 private:
  void visit(std::size_t rule, std::vector<char>& seen, std::vector<std::size_t>& order) const {
    if (seen[rule] != 0) return;
    seen[rule] = 1;
    for (const std::size_t earlier : before_[rule]) visit(earlier, seen, order);
    order.push_back(rule);
  }

  std::vector<std::vector<std::size_t>> before_;
};

Error cycle_error(const Rule& earlier, const Rule& later, const Path& path) {
  if (&earlier == &later && path.empty()) {
    return bad_input(fmt::format("Rule {} is a cycle: it creates or deletes {} items, which are its own sources.",
                                 later.name, later.source->name),
                     "Tell the truth from what follows it, with two entities or with `where` and `source_where`. Or "
                     "give it `repair: false`.")
        .at(later.place);
  }
  if (path.empty()) {
    return bad_input(fmt::format("Rules {0} and {1} form a cycle: {0} creates or deletes {2} items, which are the "
                                 "sources of {1}, and {0} depends on {1}.",
                                 earlier.name, later.name, later.source->name),
                     "Decide which side is the truth, and remove the other rule or give it `repair: false`.")
        .at(later.place);
  }
  if (&earlier == &later) {
    return bad_input(
               fmt::format("Rule {} is a cycle: it reads {}, which its own repair changes.", later.name, path.text()),
               "Derive the copy from another attribute. If one copy builds on another, give each its own rule.")
        .at(later.place);
  }
  return bad_input(
             fmt::format("Rules {0} and {1} form a cycle: {1} reads {2}, which {0} changes, and {0} depends on {1}.",
                         earlier.name, later.name, path.text()),
             "Decide which side is the truth, and remove the other rule or give it `repair: false`.")
      .at(later.place);
}

// The rule's `where`, with each path starting at the item where it can. A name inside an element is only the same name
// in another rule if that has the same `each`, so it is set apart by that.
Expr from_the_item(Expr condition, const Rule& rule) {
  for (Expr& arg : condition.args) arg = from_the_item(std::move(arg), rule);
  if (condition.op == Op::path && rule.each.empty()) condition.op = Op::item_path;
  if (condition.op == Op::path || condition.op == Op::element || condition.op == Op::element_key) {
    condition.literal = Value::string(rule.each.text());
  }
  return condition;
}

void check_rivals(Rule& a, Rule& b) {
  if (!a.repair || !b.repair) return;
  for (const Path& path : a.writes) {
    const auto other = std::ranges::find_if(b.writes, [&](const Path& each) { return each.overlaps(path); });
    if (other == b.writes.end() || !may_overlap(*a.holder, *b.holder)) continue;
    if (a.holder == b.holder && !exclude_each_other(from_the_item(a.where, a), from_the_item(b.where, b))) {
      throw bad_input(fmt::format("Rules {} and {} write overlapping paths of {}: {} and {}.", a.name, b.name,
                                  a.holder->name, path.text(), other->text()),
                      "Let one rule own the attribute, or give each a `where` that rules out the other's, such as kind "
                      "= 'a' and kind = 'b'.")
          .at(b.place);
    }
    a.rivals.push_back(&b);
    b.rivals.push_back(&a);
    return;
  }
}

void link_to_earlier(Rule& rule, Rule& earlier) {
  if (may_feed_holder(earlier, rule)) rule.holder_feeders.push_back(&earlier);
  if (may_feed_source(earlier, rule)) rule.source_feeders.push_back(&earlier);
  if (feeds_holder(earlier, rule) || minds(rule, earlier)) rule.stage = std::max(rule.stage, earlier.stage);
  if (feeds_source(earlier, rule)) rule.stage = std::max(rule.stage, earlier.stage + 1);
  check_rivals(earlier, rule);
}

}  // namespace

bool may_overlap(const Entity& a, const Entity& b) {
  if (&a == &b || a.table != b.table) return &a == &b;
  const std::vector<Match> others = distinguishing_tests(b);
  for (const Match& test : distinguishing_tests(a)) {
    for (const Match& other : others) {
      if (test.path == other.path && !test.pattern.may_overlap(other.pattern)) return false;
    }
  }
  return true;
}

bool reads_on_holder(const Rule& rule, const Path& path) {
  const bool replaces_elements = path.steps.size() <= rule.each.steps.size() && path.overlaps(rule.each);
  const auto replaces_parent = [&](const Path& copy) {
    return path.steps.size() < copy.steps.size() && path.overlaps(copy);
  };
  return replaces_elements || any_overlaps(rule.holder_reads, path) || any_overlaps(rule.holder->reads, path) ||
         std::ranges::any_of(rule.writes, replaces_parent);
}

bool reads_on_source(const Rule& rule, const Path& path) {
  return rule.source != nullptr &&
         (path.empty() || any_overlaps(rule.source_reads, path) || any_overlaps(rule.source->reads, path));
}

bool feeds_holder(const Rule& earlier, const Rule& later) {
  return std::ranges::binary_search(later.holder_feeders, earlier.index, {}, &Rule::index);
}

bool feeds_source(const Rule& earlier, const Rule& later) {
  return std::ranges::binary_search(later.source_feeders, earlier.index, {}, &Rule::index);
}

bool minds(const Rule& rule, const Rule& creator) {
  return &rule != &creator && (rule.deletes_holders() || rule.create) && creator.create && creator.repair &&
         may_overlap(*rule.holder, *creator.holder);
}

void order_rules(std::vector<Rule>& rules) {
  Graph graph(rules.size());
  for (std::size_t later = 0; later < rules.size(); ++later) {
    for (std::size_t earlier = 0; earlier < rules.size(); ++earlier) {
      const std::optional<Path> link = sure_link(rules[earlier], rules[later]);
      if (!link) continue;
      if (graph.waits_for(earlier, later)) throw cycle_error(rules[earlier], rules[later], *link);
      graph.add(earlier, later);
    }
  }
  // A doubtful link orders the rules too, unless it would close a cycle.
  for (std::size_t later = 0; later < rules.size(); ++later) {
    const Rule& rule = rules[later];
    for (std::size_t earlier = 0; earlier < rules.size(); ++earlier) {
      const bool linked =
          may_feed_holder(rules[earlier], rule) || may_feed_source(rules[earlier], rule) || minds(rule, rules[earlier]);
      if (linked && !graph.waits_for(earlier, later)) graph.add(earlier, later);
    }
  }

  std::vector<Rule> ordered;
  for (const std::size_t position : graph.sorted()) {
    ordered.push_back(std::move(rules[position]));
    ordered.back().index = ordered.size() - 1;
  }
  rules = std::move(ordered);
  for (Rule& rule : rules) {
    for (Rule& earlier : std::span(rules).first(rule.index)) link_to_earlier(rule, earlier);
  }
}

}  // namespace prejoin
