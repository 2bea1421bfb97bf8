#pragma once
#include <map>
#include <set>
#include <string>

#include "access/live_sources.h"
#include "rules/census.h"

namespace prejoin {

// Whether the data has shown that a rule is spelt right, so that it may remove a copy or write a zero. A census, and
// the rules that earlier runs proved. One thread at a time; the dataset must outlive it.
class Evidence {
 public:
  Evidence(const Dataset& data, std::set<std::string> proven)
      : data_(&data), census_(data.rules()), proven_(std::move(proven)) {}

  // Either may be given an item or sources that show nothing.
  void observe(const RuledTable& table, ItemView item);
  void observe_pairs(const LiveSources& sources_of_holders);
  void observe_pair(const Rule& rule) { census_.observe_pair(rule); }
  // Reads a sample of the rule's tables until it vouches for the finding, unless it has tried that lately.
  void look_for(const Finding& finding, const Job& job);

  [[nodiscard]] bool vouches_for(const Finding& finding) const {
    return proven_.contains(finding.rule->name) || census_.vouches_for(finding);
  }
  // Why it does not vouch for the rule.
  [[nodiscard]] std::string doubt(const Rule& rule) const;
  // The rules of which nothing is in doubt any more.
  [[nodiscard]] const std::set<std::string>& proven();

 private:
  void sample(const RuledTable& table, const Finding& finding, const Job& job);
  [[nodiscard]] bool pairs_any(const Rule& rule, const std::vector<Ref>& refs, const Job& job) const;

  const Dataset* data_;
  Census census_;
  std::set<std::string> proven_;
  std::map<const Rule*, Seconds> next_sample_;  // after one that showed too little
};

}  // namespace prejoin
