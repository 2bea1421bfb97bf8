#include <fmt/format.h>

#include <boost/unordered/unordered_flat_map.hpp>

#include "advise/discover/agreement.h"
#include "advise/discover/copies.h"
#include "value/number.h"

namespace prejoin::discover {
namespace {

constexpr std::size_t most_parents = 500;
constexpr std::size_t largest_family = 5000;
constexpr std::size_t most_children = 100'000;
constexpr std::size_t example_families = 10;
constexpr std::size_t most_factors = 10;
constexpr std::size_t most_orders = 12;
constexpr double least_aggregate_agreement = 0.6;

struct Family {
  Subject parent;
  std::vector<Subject> children{};
};

bool comes_before(Cell a, Cell b) {
  return a.type == Type::number ? decimal::compare(a.text, b.text) < 0 : a.text < b.text;
}

struct Aggregate {
  Op op;
  const Column* value = nullptr;
  const Column* other = nullptr;  // a second factor, or what `latest` orders by
  const Filter* filter = nullptr;

  // The result may point into `buffer`.
  Cell over(const Family& family, std::string& buffer) const {
    std::size_t count = 0;
    Cell best;
    Cell best_order;
    buffer = "0";
    for (const Subject& child : family.children) {
      if (filter != nullptr && !filter->passes(child)) continue;
      ++count;
      if (op == Op::count) continue;
      const Cell cell = value->read(child);
      const Cell second = other != nullptr ? other->read(child) : cell;
      if (op == Op::sum) {
        if (cell.type != Type::number || second.type != Type::number) continue;
        buffer = decimal::add(buffer, other != nullptr ? decimal::multiply(cell.text, second.text) : cell.text);
      } else if (second.type == (other != nullptr ? other : value)->type &&
                 (!best_order.known() || comes_before(second, best_order) == (op == Op::min))) {
        best = cell;
        best_order = second;
      }
    }
    if (op == Op::count) buffer = std::to_string(count);
    return op == Op::count || op == Op::sum ? Cell{Type::number, buffer} : best;
  }

  // `list` is the holder's own list, or empty for sources.
  [[nodiscard]] std::string text(const Path& list) const {
    if (op == Op::count) return list.empty() ? "count()" : fmt::format("size({})", list.parent().text());
    const auto name = [&](const Column* column) { return list.empty() ? column->text : (list / column->path).text(); };
    if (other == nullptr) return fmt::format("{}({})", spelling(op), name(value));
    return fmt::format("{}({}{}{})", spelling(op), name(value), op == Op::sum ? " * " : ", ", name(other));
  }

  [[nodiscard]] bool named_by(const Words& target) const {
    if (op == Op::count) return has_any(target, {"count", "num", "number", "total", "n", "size"});
    if (op == Op::sum) return has_any(target, {"total", "sum", "amount", "balance", "subtotal", "revenue"});
    return has_any(target, {"last", "latest", "newest", "recent", "first", "earliest", "min", "max", "top", "best"});
  }
};

bool names_a_quantity(const Column* column) {
  return column != nullptr && has_any(column->words, {"quantity", "qty", "unit", "count"}) &&
         !has_any(column->words, {"price", "cost"});
}

class AggregateSearch {
 public:
  AggregateSearch(const Level& parents, const Level& children, const Reference* reference, std::vector<Family> families)
      : parents_(&parents), children_(&children), reference_(reference), families_(std::move(families)) {
    // Over one child every formula gives the same value, so examples have several.
    for (const std::size_t largest : {std::size_t{60}, largest_family}) {
      for (const Family& family : families_) {
        const bool wanted = family.children.size() > 1 && family.children.size() <= largest;
        if (wanted && examples_.size() < example_families && !std::ranges::contains(examples_, &family))
          examples_.push_back(&family);
      }
    }
    if (reference != nullptr) filters_ = filters_on(children);
  }

  std::vector<Explanation> run() {
    std::vector<const Column*> targets;
    for (const Column& column : parents_->columns) {
      if (column.may_be_copy() && !column.derived) targets.push_back(&column);
    }
    if (targets.empty() || examples_.empty()) return {};
    std::vector<Explanation> found;
    std::vector<std::string> buffers(examples_.size());
    std::vector<Cell> results(examples_.size());
    for (const Aggregate& aggregate : aggregates()) {
      for (std::size_t at = 0; at < examples_.size(); ++at) results[at] = aggregate.over(*examples_[at], buffers[at]);
      for (const Column* target : targets) {
        std::size_t hits = 0;
        for (std::size_t at = 0; at < examples_.size(); ++at) {
          hits += results[at].known() && results[at] == target->read(examples_[at]->parent) ? 1 : 0;
        }
        if (2 * hits >= examples_.size()) try_on_all(aggregate, *target, found);
      }
    }
    return found;
  }

 private:
  // A value that all of a family share was more likely copied from the parent than to it.
  [[nodiscard]] bool varies_in_families(const Column& column) const {
    const auto varying = std::ranges::count_if(examples_, [&](const Family* family) {
      const Cell first = column.read(family->children.front());
      const auto others =
          std::ranges::count_if(family->children, [&](const Subject& s) { return column.read(s) != first; });
      return 4 * static_cast<std::size_t>(others) >= family->children.size();
    });
    return 2 * static_cast<std::size_t>(varying) >= examples_.size();
  }

  [[nodiscard]] std::vector<Aggregate> aggregates() const {
    std::vector<const Column*> numbers;
    std::vector<const Column*> varying;
    std::vector<const Column*> orders;
    for (const Column& column : children_->columns) {
      if (column.derived || column.whole_key || column.type == Type::boolean) continue;
      if (reference_ == nullptr && column.from != Column::From::path) continue;
      if (column.type == Type::number && !column.in_key && numbers.size() < most_factors) numbers.push_back(&column);
      if (!varies_in_families(column)) continue;
      varying.push_back(&column);
      if (column.scalar()) orders.push_back(&column);
    }
    std::vector<Aggregate> all{{Op::count}};
    for (const Filter& filter : filters_) all.push_back({.op = Op::count, .filter = &filter});
    for (std::size_t first = 0; first < numbers.size(); ++first) {
      all.push_back({Op::sum, numbers[first]});
      for (const Filter& filter : filters_) all.push_back({Op::sum, numbers[first], nullptr, &filter});
      for (std::size_t second = first + 1; second < numbers.size(); ++second) {
        const bool swap = names_a_quantity(numbers[first]);
        all.push_back({Op::sum, numbers[swap ? second : first], numbers[swap ? first : second]});
      }
    }
    for (const Column* order : orders) all.insert(all.end(), {{Op::max, order}, {Op::min, order}});
    std::ranges::stable_partition(orders,
                                  [](const Column* order) { return names_a_time(order->words) || order->in_key; });
    orders.resize(std::min(orders.size(), most_orders));
    for (const Column* order : orders) {
      for (const Column* value : varying) {
        if (value != order) all.push_back({Op::latest, value, order});
      }
    }
    return all;
  }

  void try_on_all(const Aggregate& aggregate, const Column& target, std::vector<Explanation>& found) const {
    Agreement agreement;
    std::string buffer;
    for (const Family& family : families_) {
      const Cell stored = target.read(family.parent);
      // With no sources, an absent count is fine.
      if (stored.known() || !family.children.empty())
        agreement.add(stored, aggregate.over(family, buffer), family.parent.item);
    }
    const Words children = words_of(reference_ != nullptr ? children_->entity->proposal.name : children_->each.text());
    const double names_children = share_in(children, target.words);
    const double names_value = aggregate.value != nullptr ? share_in(aggregate.value->words, target.words) : 0;
    const bool named = aggregate.named_by(target.words) || (aggregate.op == Op::count && names_children > 0);
    if (!agreement.convincing(named, least_aggregate_agreement) || agreement.missing() > agreement.agree()) return;
    if (agreement.compared() < few_cases && aggregate.filter != nullptr) return;
    if (!named && (aggregate.op == Op::min || aggregate.op == Op::max || aggregate.op == Op::latest)) {
      // Among copies that have drifted, the least or the newest is often the right one; that makes it no source.
      const bool orders_text = aggregate.op != Op::latest && target.type == Type::string && !names_a_time(target.words);
      if (orders_text || (share_in(target.words, aggregate.value->words) == 1 && names_value < 1)) return;
    }

    Explanation candidate{
        .holder = parents_, .target = &target, .reference = reference_, .reversed = reference_ != nullptr};
    candidate.value = aggregate.text(children_->each);
    for (const Column* input : {aggregate.value, aggregate.other}) {
      if (input != nullptr) candidate.inputs.push_back(input);
    }
    candidate.agree = agreement.agree();
    candidate.compared = agreement.compared();
    candidate.sampled = families_.size() < parents_->probes.size();
    candidate.preference = -0.05 + 0.01 * (names_children + names_value) + (named ? 0.01 : 0);
    if (aggregate.filter != nullptr) {
      candidate.source_where = aggregate.filter->text();
      candidate.inputs.push_back(aggregate.filter->column);
      candidate.preference -= 0.02;
    }
    // A quantity belongs in a total even while every quantity happens to be 1.
    if (aggregate.op == Op::sum && aggregate.other != nullptr)
      candidate.preference += names_a_quantity(aggregate.other) ? 0.001 : -0.001;
    if (aggregate.op == Op::latest) candidate.preference += names_a_time(aggregate.other->words) ? -0.001 : -0.002;
    found.push_back(std::move(candidate));
  }

  const Level* parents_;
  const Level* children_;
  const Reference* reference_;  // null for an own list
  std::vector<Family> families_;
  std::vector<const Family*> examples_;
  std::vector<Filter> filters_;
};

}  // namespace

std::vector<Explanation> find_list_aggregates(const EntityData& entity) {
  std::vector<Explanation> found;
  const auto add = [&](const Level& elements) {
    std::vector<Family> families;
    for (const Subject& probe :
         std::span(entity.top().probes).first(std::min(entity.top().probes.size(), most_parents))) {
      Family& family = families.emplace_back(probe);
      for_each_at(probe.item, elements.each,
                  [&](const Path& /*path*/, ValueView element) { family.children.push_back({probe.item, element}); });
    }
    found.append_range(AggregateSearch(entity.top(), elements, nullptr, std::move(families)).run());
  };
  for (const Column& column : entity.top().columns) {
    const auto holds_elements = [&](const Level& level) {
      return !level.each.empty() && level.each.parent() == column.path;
    };
    if (column.from != Column::From::path) continue;
    if (const auto level = std::ranges::find_if(entity.levels, holds_elements); level != entity.levels.end()) {
      add(*level);
    } else if (column.type == Type::list) {
      add({.entity = entity.top().entity, .each = column.path / Path{{{.kind = Step::Kind::any_index}}}});
    }
  }
  return found;
}

std::vector<Explanation> find_aggregates(const Reference& reference, const std::vector<Subject>& parents) {
  std::vector<Family> families;
  boost::unordered_flat_map<std::size_t, std::size_t> positions;
  for (const Subject& parent : std::span(parents).first(std::min(parents.size(), most_parents))) {
    const std::size_t hash = reference.source_hash(parent);
    if (hash != 0 && positions.emplace(hash, families.size()).second) families.push_back({parent});
  }
  for (const Row& row : fetched_ahead(reference.holder->entity->rows)) {
    const auto position = positions.find(reference.holder_hash({row.item}));
    if (position == positions.end()) continue;
    std::vector<Subject>& children = families[position->second].children;
    if (children.size() <= largest_family) children.push_back({row.item});
  }
  std::size_t children = 0;
  std::erase_if(families, [&](const Family& family) {
    return family.children.size() > largest_family || (children += family.children.size()) > most_children;
  });
  return AggregateSearch(reference.source->top(), *reference.holder, &reference, std::move(families)).run();
}

}  // namespace prejoin::discover
