#pragma once
#include <functional>
#include <memory>
#include <string>

#include "support/simulated_store.h"
#include "support/simulation/record.h"

namespace prejoin::sim {

constexpr Seconds watch_settle = 5;

// Watchers of the streams, while shards split, requests fail, and they stall and die.
class Workers {
 public:
  enum class Kind {
    sharing,  // two with half the shards each, as in Lambda
    indexed,  // one with an index, which may be lost, spoilt or replaced by an older one while it is down
  };

  // What the tables hold by now is behind their checkpoints, unless they start with none.
  Workers(const std::string& rules_yaml, SimulatedStore& store, Clock& clock, Dice& dice, Kind kind = Kind::sharing,
          double chance_of_checkpoints = 0.9);
  ~Workers();

  // Called when one dies or loses the network.
  std::function<void()> on_failure;
  // Called with what has happened: "a start", "a first read", "a spoilt index" and so on.
  std::function<void(const std::string&)> on_event;

  // Until the application has taken all its steps, and none has anything left to do. Throws Broken.
  void run(std::function<void()> application_step);
  // Only a worker that finds a rule's attributes nowhere may leave a removal undone, and it has to say so.
  [[nodiscard]] bool held_back_for_lack_of_evidence() const;
  // Whether one logged it as unrepaired, since no two looks at it agreed.
  [[nodiscard]] bool gave_up_on(const ItemId& item) const;

 private:
  class Crew;
  std::unique_ptr<Crew> crew_;
};

}  // namespace prejoin::sim
