#include "advise/discover/copies.h"

#include <fmt/format.h>

#include <optional>

#include "advise/discover/agreement.h"
#include "advise/discover/formula.h"
#include "base/text.h"

namespace prejoin::discover {
namespace {

using Pairs = std::vector<std::pair<Subject, Subject>>;

constexpr std::size_t most_examples = 24;
constexpr std::size_t most_formulas_tried = 8;
constexpr double least_agreement = 0.7;
// A price at the time of the order soon differs from most of today's.
constexpr double least_agreement_of_snapshot = 0.25;

// Whether the literal text is that of a key or a plain joint, and not prose or an address that happens to hold an id.
bool is_key_like(const Formula& formula) {
  const auto key_like = [](std::string_view literal) {
    const bool labelled = literal.find_first_of("#|") != std::string_view::npos && !literal.contains(' ');
    return labelled || literal.find_first_not_of(" ,.:/-_") == std::string_view::npos;
  };
  return key_like(formula.after) && std::ranges::all_of(formula.pieces, key_like, &Formula::Piece::before);
}

// In a handful of items, c#7 and o#7 share their 7 by accident.
bool relabels(const Formula::Piece& piece) {
  return piece.column->from == Column::From::capture && !piece.column->label.empty() && !piece.before.empty() &&
         !lower_case(piece.before).ends_with(lower_case(piece.column->label));
}

class CopySearch {
 public:
  CopySearch(const Level& holder, const Reference* reference, const Pairs& pairs)
      : holder_(&holder), reference_(reference), pairs_(&pairs) {
    std::vector<const Column*> inputs;
    for (const Column& column : (reference != nullptr ? reference->source->top() : holder).columns) {
      const bool only_a_key = column.index_key && !column.in_key && names_a_key(column.words);
      const bool constant = column.distinct == 1 && column.present > (column.in_key ? 2U : 1U);
      if (column.type != Type::boolean && !only_a_key && !constant) inputs.push_back(&column);
    }
    for (std::size_t at = 0; at < std::min(pairs.size(), most_examples); ++at) {
      examples_.emplace_back(inputs, pairs[at].second);
    }
    inputs_ = std::move(inputs);
  }

  std::vector<Explanation> run() {
    std::vector<Explanation> found;
    for (const Column& target : holder_->columns) {
      if (!target.may_be_copy() || is_joined(target, &JoinPart::from) || echoes_own_id(target)) continue;
      for (const Formula& formula : formulas_for(target)) {
        if (auto candidate = tried(target, formula)) found.push_back(std::move(*candidate));
      }
    }
    return found;
  }

 private:
  [[nodiscard]] bool is_joined(const Column& column, const Column* JoinPart::* side) const {
    return reference_ != nullptr && std::ranges::contains(reference_->parts, &column, side);
  }

  // Order 7 and user 7 may both have a link that ends in 7, with nothing between them.
  [[nodiscard]] bool echoes_own_id(const Column& target) const {
    if (reference_ == nullptr || reference_->affinity > 0.7) return false;
    const JoinPart& part = reference_->parts.back();
    const auto echoes = [&](const auto& pair) {
      return target.read(pair.first).text.contains(part.wanted(pair.first));
    };
    return part.from->distinct == part.from->present && std::ranges::all_of(*pairs_, echoes);
  }

  // Those that the most examples suggest.
  [[nodiscard]] std::vector<Formula> formulas_for(const Column& target) const {
    std::vector<std::pair<Formula, std::size_t>> votes;
    const Column nothing;
    std::size_t asked = 0;
    for (std::size_t at = 0; at < pairs_->size() && asked < most_examples; ++at) {
      const Cell stored = target.read((*pairs_)[at].first);
      if (!stored.known() || stored.text.empty()) continue;
      ++asked;
      const Column& except = reference_ == nullptr ? target : nothing;
      for (Formula& formula : at < examples_.size()
                                  ? examples_[at].explain(stored, except)
                                  : Ingredients(inputs_, (*pairs_)[at].second).explain(stored, except)) {
        const auto known = std::ranges::find(votes, formula, &std::pair<Formula, std::size_t>::first);
        if (known != votes.end()) {
          ++known->second;
        } else if (makes_sense(target, formula)) {
          votes.emplace_back(std::move(formula), 1);
        }
      }
    }
    std::ranges::stable_sort(votes, std::greater(), &std::pair<Formula, std::size_t>::second);
    std::vector<Formula> formulas;
    for (auto& [formula, count] : votes) {
      if (8 * count >= asked && formulas.size() < most_formulas_tried) formulas.push_back(std::move(formula));
    }
    return formulas;
  }

  [[nodiscard]] bool makes_sense(const Column& target, const Formula& formula) const {
    if (!target.index_key && !is_key_like(formula)) return false;
    if (pairs_->size() < few_cases && std::ranges::any_of(formula.pieces, relabels)) return false;
    const Column& first = *formula.pieces.front().column;
    if (reference_ != nullptr) {
      // What only repeats the reference needs no source.
      return !std::ranges::all_of(formula.pieces,
                                  [&](const auto& piece) { return is_joined(*piece.column, &JoinPart::to); });
    }
    if (formula.pieces.size() > 1 || !formula.pieces.front().before.empty() || !formula.after.empty()) return true;
    if (formula.pieces.front().change == Formula::Change::lower) return !first.in_key;
    if (formula.pieces.front().change == Formula::Change::upper && !target.index_key)
      return has_any(target.words, {"upper", "uc"});
    // Of two equal attributes, such as createdAt and updatedAt, neither is known to be the copy.
    return first.in_key || (target.index_key && (!first.index_key || names_a_key(target.words)));
  }

  [[nodiscard]] double name_fit(const Column& target, const Formula& formula) const {
    const Column& input = *formula.pieces.front().column;
    const Words leaf = input.from == Column::From::path ? words_of(input.path.steps.back().name) : input.words;
    return share_in(leaf, target.words);
  }

  template <typename Passes>
  Agreement count(const Column& target, const Formula& formula, Passes passes,
                  std::vector<bool>* agrees = nullptr) const {
    Agreement agreement;
    std::string buffer;
    for (const auto& [holder, source] : *pairs_) {
      const ItemView origin = reference_ != nullptr ? source.item : source.value;
      const bool same = !passes(holder) || agreement.add(target.read(holder), formula.evaluate(source, buffer), origin);
      if (agrees != nullptr) agrees->push_back(same);
    }
    return agreement;
  }

  [[nodiscard]] std::optional<Explanation> tried(const Column& target, const Formula& formula) const {
    const double fit = name_fit(target, formula);
    const bool named = fit > 0.49 || target.index_key;
    const bool may_be_history = fit == 1 && reference_ != nullptr && (reference_->affinity > 0.7 || reference_->by_key);
    const double least = may_be_history ? least_agreement_of_snapshot : least_agreement;
    std::vector<bool> agrees;
    Agreement agreement = count(target, formula, [](const Subject&) { return true; }, &agrees);
    if (!agreement.convincing(named, least)) return std::nullopt;

    Explanation candidate{.holder = holder_, .target = &target, .reference = reference_, .value = formula.text()};
    for (const Formula::Piece& piece : formula.pieces) candidate.inputs.push_back(piece.column);
    if (is_sparse(agreement) && !narrow(candidate, formula, agreement)) return std::nullopt;
    candidate.agree = agreement.agree();
    candidate.compared = agreement.compared();
    // An own attribute wins a near tie: the chain through it gives the same value as its source would.
    candidate.preference = 0.02 * fit + (reference_ == nullptr ? 0.2 : 0) + (target.type == Type::map ? 0.1 : 0) -
                           (formula.changes_value() ? 0.01 : 0) - 0.002 * static_cast<double>(formula.pieces.size());
    if (reference_ != nullptr) candidate.snapshot = sign_of_history(candidate, agrees);
    return candidate;
  }

  static bool is_sparse(const Agreement& agreement) {
    return agreement.compared() >= few_cases && 100 * agreement.missing() > 15 * agreement.compared();
  }

  // Looks for the condition under which a sparse copy is kept. With none, it must at least be the rule.
  bool narrow(Explanation& candidate, const Formula& formula, Agreement& agreement) const {
    const std::size_t agreed = agreement.agree();
    const Column* tested = nullptr;
    for (const Filter& filter : filters_on(*holder_)) {
      if (filter.column == candidate.target) continue;
      Agreement within = count(*candidate.target, formula, [&](const Subject& s) { return filter.passes(s); });
      if (is_sparse(within) || 10 * within.agree() < 9 * agreed || within.missing() >= agreement.missing()) continue;
      agreement = std::move(within);
      candidate.where = filter.text();
      tested = filter.column;
    }
    if (tested != nullptr) candidate.inputs.push_back(tested);
    return 4 * agreement.missing() < 3 * agreement.compared();
  }

  [[nodiscard]] std::string sign_of_history(const Explanation& candidate, const std::vector<bool>& agrees) const {
    const Words& words = candidate.target->words;
    Words holder = words_of(holder_->entity->proposal.name);
    holder.append_range(words_of(holder_->each.text()));
    const bool at_a_time = std::ranges::contains(words, "at") && words.back() != "at";
    if (at_a_time || has_any(words, {"snapshot", "original", "historical"})) return "its name speaks of a past moment";
    if (has_any(words, {"price", "cost", "rate", "tax", "discount", "billing", "shipping", "ship", "address"}) &&
        has_any(holder,
                {"order", "invoice", "line", "payment", "receipt", "purchase", "sale", "shipment", "booking"})) {
      return "a record of a transaction usually keeps the prices and addresses of its day";
    }
    if (candidate.rate() > 0.85) return "";
    for (const Column& time : holder_->columns) {
      if (time.scalar() && names_a_time(time.words) && older_ones_differ(time, agrees)) {
        return fmt::format("the holders that differ are the older ones, by {}", time.text);
      }
    }
    const bool mostly_differs = candidate.rate() < least_agreement && candidate.compared >= few_cases;
    return mostly_differs ? "too many differ for a copy that is kept up to date" : "";
  }

  [[nodiscard]] bool older_ones_differ(const Column& time, const std::vector<bool>& agrees) const {
    std::vector<std::pair<ValueView, bool>> by_time;
    for (std::size_t at = 0; at < agrees.size(); ++at) {
      const ValueView when = value_at((*pairs_)[at].first.value, time.path);
      if (when.is(time.type)) by_time.emplace_back(when, agrees[at]);
    }
    std::ranges::stable_sort(by_time, [](const auto& a, const auto& b) { return compare(a.first, b.first) < 0; });
    const auto differs = [](const auto& entry) { return !entry.second; };
    const auto older = std::ranges::count_if(std::span(by_time).first(by_time.size() / 2), differs);
    const auto all = std::ranges::count_if(by_time, differs);
    return all >= 20 && 10 * older >= 7 * all;
  }

  const Level* holder_;
  const Reference* reference_;
  const Pairs* pairs_;
  std::vector<const Column*> inputs_;
  std::vector<Ingredients> examples_;  // of the first pairs
};

}  // namespace

std::vector<Explanation> find_derived(Level& level) {
  Pairs itself;
  for (const Subject& probe : level.probes) itself.emplace_back(probe, probe);
  std::vector<Explanation> found = CopySearch(level, nullptr, itself).run();
  for (Column& column : level.columns) column.derived = std::ranges::contains(found, &column, &Explanation::target);
  return found;
}

std::vector<Explanation> find_copies(const Reference& reference) {
  return CopySearch(*reference.holder, &reference, reference.pairs).run();
}

}  // namespace prejoin::discover
