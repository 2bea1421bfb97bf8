#include "cost/prices.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "cost/setting.h"

namespace prejoin {
namespace {

constexpr char built_in_prices[] = {
#embed "prices.yaml"  // NOLINT(clang-diagnostic-c23-extensions)
    , 0};

Rates read_rates(const Setting& rates, std::string as_of) {
  rates.allow_only({"million_writes", "million_reads", "wcu_hour", "rcu_hour", "gb_month"});
  return {.million_writes = rates.require("million_writes").as(parse_amount),
          .million_reads = rates.require("million_reads").as(parse_amount),
          .wcu_hour = rates.number("wcu_hour", parse_amount),
          .rcu_hour = rates.number("rcu_hour", parse_amount),
          .gb_month = rates.number("gb_month", parse_amount),
          .as_of = std::move(as_of)};
}

}  // namespace

std::optional<double> Tariff::dollars(double read_units, double write_units) const {
  return rates.transform([&](const Rates& known) { return known.dollars(read_units, write_units); });
}

std::string Tariff::text() const {
  const std::string place = region + (infrequent_access ? " Infrequent Access" : "");
  if (!rates) return fmt::format("no prices for {}: give them with --prices FILE", place);
  return fmt::format("{} on demand, prices of {}", place, rates->as_of);
}

Prices::Prices(const std::string& path) {
  add(built_in_prices, "the built-in prices");
  if (!path.empty()) add(read_file(path, yaml::max_bytes), path);
}

std::string_view Prices::built_in_file() { return built_in_prices; }

void Prices::add(const std::string& text, const std::string& file_name) {
  const yaml::Document document(text, file_name);
  const Setting file(document);
  file.allow_only({"version", "as_of", "regions"});
  const std::string as_of = file.require("as_of").text();
  for (const Setting& region : file.require("regions").entries()) {
    region.allow_only({"standard", "infrequent_access"});
    for (const Setting& table_class : region.entries()) {
      rates_[{lower_case(region.name()), table_class.name() != "standard"}] = read_rates(table_class, as_of);
    }
  }
}

Tariff Prices::tariff(const std::string& region, bool infrequent_access) const {
  Tariff tariff{.region = region.empty() ? "us-east-1" : lower_case(region), .infrequent_access = infrequent_access};
  if (const auto found = rates_.find({tariff.region, infrequent_access}); found != rates_.end()) {
    tariff.rates = found->second;
  }
  return tariff;
}

double Prices::dollars_at_most(const std::string& region, bool infrequent_access, double read_units,
                               double write_units) const {
  if (const auto known = tariff(region, infrequent_access).dollars(read_units, write_units)) return *known;
  double highest = 0;
  for (const auto& [place, rates] : rates_) highest = std::max(highest, rates.dollars(read_units, write_units));
  return highest;
}

}  // namespace prejoin
