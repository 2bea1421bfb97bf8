#pragma once
#include <set>
#include <string>

#include "access/live_sources.h"
#include "rules/census.h"

namespace prejoin {

// Whether the data has shown that a rule is spelt right, so that it may remove a copy or write a zero. A census, and
// the rules that earlier runs proved. One thread at a time.
class Evidence {
 public:
  Evidence(const Rules& rules, std::set<std::string> proven)
      : rules_(&rules), census_(rules), proven_(std::move(proven)) {}

  // Either may be given an item or sources that show nothing.
  void observe(const RuledTable& table, ItemView item);
  void observe_pairs(const LiveSources& sources_of_holders);
  void observe_pair(const Rule& rule) { census_.observe_pair(rule); }

  [[nodiscard]] bool vouches_for(const Finding& finding) const {
    return proven_.contains(finding.rule->name) || census_.vouches_for(finding);
  }
  // Why it does not vouch for the rule.
  [[nodiscard]] std::string doubt(const Rule& rule) const;
  // The rules of which nothing is in doubt any more.
  [[nodiscard]] const std::set<std::string>& proven();

 private:
  const Rules* rules_;
  Census census_;
  std::set<std::string> proven_;
};

}  // namespace prejoin
