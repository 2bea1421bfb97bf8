#pragma once
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "cost/quantity.h"

namespace prejoin {

// US dollars, in one region and table class.
struct Rates {
  double million_writes = 0;  // on demand, for a million units
  double million_reads = 0;
  std::optional<double> wcu_hour{};  // provisioned
  std::optional<double> rcu_hour{};
  std::optional<double> gb_month{};
  std::string as_of{};  // "2026-10-28"

  [[nodiscard]] double dollars(double read_units, double write_units) const {
    return (read_units * million_reads + write_units * million_writes) / 1e6;
  }
};

// What units cost in one place, if that is known.
struct Tariff {
  std::string region;
  bool infrequent_access = false;
  std::optional<Rates> rates{};

  // On demand. Nothing where there are no prices: show text() instead.
  [[nodiscard]] std::optional<double> dollars(double read_units, double write_units) const;
  // "us-east-1 on demand, prices of 2026-10-28", or that there are no prices and how to supply them.
  [[nodiscard]] std::string text() const;
};

// The built-in prices, with a user's file laid over them. Immutable, so thread-safe.
class Prices {
 public:
  // `path` is the value of --prices, or empty. Throws Error, naming the line.
  explicit Prices(const std::string& path = "");
  // To start a file of one's own from.
  [[nodiscard]] static std::string_view built_in_file();

  // No region, as for files and the local store, means us-east-1.
  [[nodiscard]] Tariff tariff(const std::string& region, bool infrequent_access) const;
  // For a limit such as --max-cost, which must hold everywhere: where there are no prices, the highest known.
  [[nodiscard]] double dollars_at_most(const std::string& region, bool infrequent_access, double read_units,
                                       double write_units) const;
  // By region, and whether the class is Infrequent Access.
  [[nodiscard]] const std::map<std::pair<std::string, bool>, Rates>& all() const { return rates_; }

 private:
  void add(const std::string& text, const std::string& file_name);

  std::map<std::pair<std::string, bool>, Rates> rates_;
};

}  // namespace prejoin
