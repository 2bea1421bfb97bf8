#pragma once
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rules/member.h"
#include "rules/ruled_table.h"

namespace prejoin {

// What a holder and its sources agree on: the text of the join value as an S, or a list of them for several joins.
using Ref = Value;

struct RuleRef {
  const Rule* rule = nullptr;
  Ref ref{};
  friend bool operator<(const RuleRef& a, const RuleRef& b) {
    return a.rule != b.rule ? a.rule->index < b.rule->index : a.ref < b.ref;
  }
  bool operator==(const RuleRef&) const = default;
};

enum class Side { holder, source };

// Either of the two below without a copy: the result is in the item, or in `room`, which the caller reuses.
[[nodiscard]] ValueView borrow_ref(const Rule& rule, Side side, const Scope& scope, std::string& room);

// Absent when a join value is absent or NULL. Throws Error for one that has no text form.
[[nodiscard]] Ref holder_ref(const Rule& rule, const Scope& holder);
// Absent too when `source_where` does not hold, or a join value cannot be computed.
[[nodiscard]] Ref source_ref(const Rule& rule, const Scope& source);
// The distinct references of a whole holder item: none if it is not one, several under `each`.
[[nodiscard]] std::vector<Ref> holder_refs(const Rule& rule, ItemView item);

// A summary is all that a rule needs to know of the sources behind one reference, as opaque bytes that do not grow
// with their number. The empty summary means no sources. Summaries merge to the same bytes in any order.
using Summary = std::string;

// Replaces `out` with the summary of this one source.
void summarize(const Rule& rule, const KeySchema& key, const Scope& source, Summary& out);
void merge_summary(const Rule& rule, Summary& into, std::string_view other);

[[nodiscard]] std::uint64_t source_count(std::string_view summary);
// The least key among the sources; absent for a rule that aggregates.
[[nodiscard]] ItemView source_key(std::string_view summary);

// Fills in one value for each of the rule's terms, as views into the summary. Returns why a term cannot be computed,
// in the same position of `faults`.
void read_terms(const Rule& rule, std::string_view summary, std::vector<ValueView>& terms,
                std::vector<std::string_view>& faults);

// The references whose copies may have to change because an item went from `before` to `after`; either may be
// absent. Empty when nothing that a rule takes from a source has changed.
[[nodiscard]] std::vector<RuleRef> disturbed_refs(const RuledTable& table, ItemView before, ItemView after);

}  // namespace prejoin
