#pragma once
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "access/dataset.h"

namespace prejoin {

// No condition can say "and no other attribute". So a delete that a rule, a move or an undo makes is guarded on the
// absence of those that other items of its entity have, and which the application may therefore add. Thread-safe.
class SiblingAttributes {
 public:
  // From a sample, taken once for each entity, and from every item that it has been asked about.
  [[nodiscard]] std::vector<std::string> lacked_by(const Dataset& data, const RuledTable& table, ItemView item,
                                                   const Job& job);

 private:
  std::mutex mutex_;
  std::map<std::pair<std::string, const Entity*>, std::set<std::string, std::less<>>> names_;
};

}  // namespace prejoin
