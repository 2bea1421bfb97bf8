#pragma once
#include <optional>
#include <string>
#include <vector>

#include "cost/prices.h"
#include "cost/workload.h"

namespace prejoin {

// A month of a workload, in each way of paying for it.
struct Bill {
  struct Line {
    std::string name;
    bool writes = false;
    double rate = 0;
    double units = 0;  // for one request
    std::string arithmetic{};
  };
  // Dollars; nothing where a price is not known.
  struct Option {
    bool provisioned = false;
    bool infrequent_access = false;
    std::optional<double> reads{};
    std::optional<double> writes{};
    std::optional<double> storage{};
    std::optional<double> total{};
    bool cheapest = false;

    // "On demand, Standard"
    [[nodiscard]] std::string name() const;
  };

  std::string region;
  std::vector<Line> lines{};
  double read_units_per_second = 0;
  double write_units_per_second = 0;
  double rcu = 0;  // to provision
  double wcu = 0;
  std::vector<Option> options{};
  std::vector<std::string> notes{};
};

// Throws Error for a pattern with no size.
[[nodiscard]] Bill monthly_bill(const Workload& workload, const Prices& prices, const std::string& region);

}  // namespace prejoin
