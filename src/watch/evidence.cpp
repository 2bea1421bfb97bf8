#include "watch/evidence.h"

#include <fmt/format.h>

#include "base/error.h"

namespace prejoin {

void Evidence::observe(const RuledTable& table, ItemView item) {
  if (!item || proven_.size() == rules_->rules().size()) return;
  try {
    census_.observe(table, item);
  } catch (const Error&) {
    return;  // an item at odds with its own key proves nothing, and is reported where it is decided on
  }
}

void Evidence::observe_pairs(const LiveSources& sources_of_holders) {
  for (const auto& [reference, summary] : sources_of_holders.known()) {
    if (!summary.empty()) census_.observe_pair(*reference.rule);
  }
}

std::string Evidence::doubt(const Rule& rule) const {
  for (const Census::Unseen& unseen : census_.unseen()) {
    if (unseen.rule != &rule) continue;
    return fmt::format("held back until some {} is seen with {}, in case the rule misspells it", unseen.entity->name,
                       unseen.path.text());
  }
  return "held back until the rule is seen to pair a holder with a source, in case it is misspelt";
}

const std::set<std::string>& Evidence::proven() {
  for (const Rule& rule : rules_->rules()) {
    // A removal with no source behind it is what takes the most evidence.
    if (census_.vouches_for({.rule = &rule, .kind = Kind::extra})) proven_.insert(rule.name);
  }
  return proven_;
}

}  // namespace prejoin
