#pragma once
#include <map>
#include <vector>

#include "rules/decide.h"
#include "rules/mutation.h"

namespace prejoin {

// The references that edits of sources take or give up under `unique` rules, and which items that binds into one
// transaction: each such source with its holders, and so with any source that takes over from it.
class UniqueKeys {
 public:
  using ItemName = std::pair<std::string, Key>;  // with its table's alias

  struct Claim {
    const Rule* rule = nullptr;
    Ref ref{};
    Key taker{};  // absent if no source takes it
    bool given_up = false;
    std::uint32_t statement = 0;
    std::size_t bond = 0;
  };

  void note_edit(const Rule& rule, const Key& source, ItemView before, ItemView after, std::uint32_t statement);
  // Null if there is none.
  [[nodiscard]] const Claim* claim_on(const Rule& rule, const Ref& ref) const;
  [[nodiscard]] const Claim* claim_on_holder(const RuledTable& table, ItemView holder) const;
  // Binds the holder to the sources that claim it.
  void bind(const Claim& claim, const Key& holder) { join(claim.bond, number_of({claim.rule->holder->table, holder})); }
  // Those of more than one item.
  [[nodiscard]] std::vector<std::vector<ItemName>> bonds();

 private:
  std::size_t number_of(ItemName item);
  std::size_t root_of(std::size_t item);
  void join(std::size_t a, std::size_t b) { parents_[root_of(b)] = root_of(a); }

  std::map<RuleRef, Claim> claims_;
  std::map<ItemName, std::size_t> numbers_;
  std::vector<std::size_t> parents_;
};

// Takes the repairs out of the verdict on a claimed holder, as edits that go with the claim's statement.
[[nodiscard]] std::vector<Mutation> as_edits(const UniqueKeys::Claim& claim, Verdict& verdict);

// An edit that bears on which key a source holds is guarded on all else that does.
void guard_unique_keys(const RuledTable& table, std::span<Mutation> edits);

// For a claim that cannot be met.
[[nodiscard]] Error key_is_taken(const UniqueKeys::Claim& claim, const std::string& why);

}  // namespace prejoin
