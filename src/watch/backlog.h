#pragma once
#include <functional>
#include <list>
#include <map>
#include <vector>

#include "watch/mender.h"
#include "watch/pass_schedule.h"

namespace prejoin {

// Holders that are waiting to be mended, in queues that take turns, so that a long one holds up no other.
class Backlog {
 public:
  struct Queue {
    const RuledTable* table;
    RuleMask rules;
    std::vector<Key> keys{};  // taken from the back
    std::function<void()> on_done{};
    bool growing = false;  // more keys are coming, so it is not done when empty
    Seconds not_before = 0;

    std::vector<Key> contended{};
    int tries = 1;
  };

  Backlog(Mender& mender, std::size_t most_per_turn);

  // The reference lasts until the queue is done or dropped.
  Queue& add(Queue queue) { return queues_.emplace_back(std::move(queue)); }
  void drop(const Queue& queue);
  // Saves reading a holder again, if its turn is the next.
  void remember(const RuledTable& table, Candidate holder);

  // Mends some holders of each queue. After an exception they are all still queued.
  void take_turn(const Job& job);

  [[nodiscard]] Seconds next_due() const;
  [[nodiscard]] std::size_t queues() const { return queues_.size(); }
  [[nodiscard]] std::size_t keys() const;
  [[nodiscard]] std::size_t turn_size() const { return turn_size_; }

 private:
  struct Share {
    Queue* queue;
    std::size_t keys = 0;
  };

  [[nodiscard]] std::vector<Share> share_out(Seconds now);
  void mend(const std::vector<Share>& shares, const Job& job);
  void retire_done_queues(Seconds now);

  Mender* mender_;
  std::size_t most_per_turn_;
  std::size_t turn_size_;
  std::list<Queue> queues_;
  std::map<std::pair<const RuledTable*, Key>, Candidate> images_;
};

}  // namespace prejoin
