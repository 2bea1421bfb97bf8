#pragma once
#include <mutex>

#include "store/dynamodb/brakes.h"
#include "store/dynamodb/dynamodb_store.h"
#include "store/dynamodb/pipeline.h"

namespace prejoin::dynamodb {

// What all the operations of one store share. Thread-safe.
class Session {
 public:
  explicit Session(const DynamoDbOptions& options)
      : transport_(options.aws, Api::tables), brakes_(options.max_rcu, options.max_wcu, options.share) {}

  [[nodiscard]] Transport& transport() { return transport_; }
  [[nodiscard]] const Transport& transport() const { return transport_; }
  [[nodiscard]] Brakes& brakes() { return brakes_; }

  // Counts what an answered call used, and corrects its brake.
  void charge(const Call& call, const Usage& used) {
    call.brake->correct(call.estimated_units, used.read_units + used.write_units);
    const std::scoped_lock lock(mutex_);
    usage_.read_units += used.read_units;
    usage_.write_units += used.write_units;
    usage_.gets += used.gets;
    usage_.queries += used.queries;
    usage_.scans += used.scans;
    usage_.writes += used.writes;
  }

  [[nodiscard]] Usage usage() const {
    const std::scoped_lock lock(mutex_);
    Usage usage = usage_;
    usage.throttles = brakes_.throttles();
    return usage;
  }

 private:
  Transport transport_;
  Brakes brakes_;
  mutable std::mutex mutex_;
  Usage usage_;
};

}  // namespace prejoin::dynamodb
