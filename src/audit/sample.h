#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "audit/audit.h"

namespace prejoin {

// The share of holders that have drifted, with its 95% confidence interval.
struct DriftRate {
  std::uint64_t sampled = 0;
  std::uint64_t drifted = 0;
  double low = 0;
  double high = 1;

  [[nodiscard]] double rate() const {
    return sampled == 0 ? 0 : static_cast<double>(drifted) / static_cast<double>(sampled);
  }
};

// Holders that were drawn together, as a scan draws those of one partition key.
struct Cluster {
  std::uint64_t sampled = 0;
  std::uint64_t drifted = 0;
};

// Wilson's interval, widened by as much as the holders of a cluster drift together.
[[nodiscard]] DriftRate drift_rate(std::span<const Cluster> clusters);

struct SampleSummary {
  AuditSummary audit;            // of the sample alone
  std::vector<DriftRate> rates;  // by Rule::index; of items, however many elements they have
};

// Checks up to `size` holders of each table. On DynamoDB it reads little more than those and their sources; elsewhere
// items are not stored in a random order, so it reads them all to draw fairly.
SampleSummary audit_sample(const Dataset& data, const AuditOptions& options, std::uint64_t size, const DriftSink& sink,
                           const Job& job);

}  // namespace prejoin
