#pragma once
#include <atomic>

#include "base/job.h"

namespace prejoin {

// Time that passes only when someone sleeps.
class ManualClock : public Clock {
 public:
  Seconds now() override { return now_; }
  void sleep(Seconds duration) override { now_ += duration; }

 private:
  std::atomic<Seconds> now_ = 1'800'000'000;
};

}  // namespace prejoin
