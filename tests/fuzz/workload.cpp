#include "cost/workload.h"

#include <cmath>

#include "target.h"

void fuzz(std::string_view input) {
  const prejoin::Workload workload = prejoin::parse_workload(std::string(input), "fuzz.yaml");
  require(std::isfinite(workload.storage) && workload.storage >= 0);
  for (const prejoin::AccessPattern& pattern : workload.patterns)
    require(std::isfinite(pattern.rate) && pattern.rate >= 0);
}
