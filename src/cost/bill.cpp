#include "cost/bill.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "cost/units.h"

namespace prejoin {
namespace {

using Consistency = AccessPattern::Consistency;

void count_reads(const AccessPattern& pattern, Bill::Line& line) {
  const double size = *pattern.size;
  if (pattern.consistency == Consistency::transactional) {
    const double each = read_units(whole_bytes(size), true);
    line.units = pattern.items * each * 2;
    line.arithmetic = fmt::format("{} x {} for {} x 2 in a transaction", amount_text(pattern.items), amount_text(each),
                                  bytes_text(size));
    return;
  }
  const bool strong = pattern.consistency == Consistency::strong;
  const std::size_t bytes = whole_bytes(size * pattern.items);
  line.units = read_units(bytes, strong);
  if (pattern.items != 1) line.arithmetic = amount_text(pattern.items) + " x ";
  line.arithmetic += fmt::format("{} in {} of 4 KB{}", bytes_text(size), amount_of(read_units(bytes, true), "block"),
                                 strong ? "" : ", halved");
}

void count_writes(const AccessPattern& pattern, Bill::Line& line) {
  // A transaction doubles the table's share only.
  const bool doubled = pattern.consistency == Consistency::transactional;
  const double table = write_units(whole_bytes(*pattern.size));
  const double entry = write_units(whole_bytes(pattern.index_size.value_or(*pattern.size)));
  line.units = pattern.items * (table * (doubled ? 2 : 1) + pattern.index_writes * entry);
  line.arithmetic =
      fmt::format("{} for {}{}", amount_text(table), bytes_text(*pattern.size), doubled ? " x 2 in a transaction" : "");
  if (pattern.index_writes > 0) {
    line.arithmetic += fmt::format(" + {} x {} for indexes", amount_text(pattern.index_writes), amount_text(entry));
  }
  if (pattern.items != 1) line.arithmetic = fmt::format("{} x ({})", amount_text(pattern.items), line.arithmetic);
}

Bill::Option priced_option(Bill::Option option, const Bill& bill, double storage_bytes, const Rates& rates) {
  const auto times = [](std::optional<double> price, double amount) -> std::optional<double> {
    if (amount == 0) return 0;
    return price.transform([&](double dollars) { return dollars * amount; });
  };
  option.reads = option.provisioned ? times(rates.rcu_hour, bill.rcu * hours_per_month)
                                    : rates.dollars(bill.read_units_per_second * seconds_per_month, 0);
  option.writes = option.provisioned ? times(rates.wcu_hour, bill.wcu * hours_per_month)
                                     : rates.dollars(0, bill.write_units_per_second * seconds_per_month);
  option.storage = times(rates.gb_month, storage_bytes / bytes_per_gb);
  if (option.reads && option.writes && option.storage) option.total = *option.reads + *option.writes + *option.storage;
  return option;
}

void add_options(Bill& bill, const Workload& workload, const Prices& prices) {
  for (const bool infrequent_access : {false, true}) {
    const Tariff tariff = prices.tariff(bill.region, infrequent_access);
    if (!tariff.rates) bill.notes.push_back("There are " + tariff.text() + ".");
    for (const bool provisioned : {false, true}) {
      Bill::Option option{.provisioned = provisioned, .infrequent_access = infrequent_access};
      if (tariff.rates) option = priced_option(option, bill, workload.storage, *tariff.rates);
      if (tariff.rates && !option.total) {
        bill.notes.push_back(fmt::format("{} lacks a price in {}: give it with --prices.", option.name(), bill.region));
      }
      bill.options.push_back(option);
    }
  }
  const auto cheapest = std::ranges::min_element(
      bill.options, {}, [](const Bill::Option& option) { return option.total.value_or(HUGE_VAL); });
  cheapest->cheapest = cheapest->total.has_value();
}

}  // namespace

std::string Bill::Option::name() const {
  return fmt::format("{}, {}", provisioned ? "Provisioned" : "On demand",
                     infrequent_access ? "Infrequent Access" : "Standard");
}

Bill monthly_bill(const Workload& workload, const Prices& prices, const std::string& region) {
  const Tariff standard = prices.tariff(region, false);
  Bill bill{.region = standard.region};
  for (const AccessPattern& pattern : workload.patterns) {
    if (!pattern.size) {
      throw bad_input(fmt::format("The pattern \"{}\" has no size.", pattern.name),
                      "Give the size of one item, like \"size: 2 KB\".")
          .at(pattern.place);
    }
    Bill::Line line{.name = pattern.name, .writes = pattern.writes, .rate = pattern.rate};
    (pattern.writes ? count_writes : count_reads)(pattern, line);
    (pattern.writes ? bill.write_units_per_second : bill.read_units_per_second) += line.rate * line.units;
    bill.lines.push_back(std::move(line));
  }
  const auto to_provision = [&](double units) {
    constexpr double rounding_noise = 1e-9;
    return std::max(1.0, std::ceil(units * workload.peak / workload.utilization - rounding_noise));
  };
  bill.rcu = to_provision(bill.read_units_per_second);
  bill.wcu = to_provision(bill.write_units_per_second);
  bill.notes.push_back(
      fmt::format("Provisioned is {} RCU and {} WCU all month: a peak of {} x the average, at {}% of capacity.",
                  amount_text(bill.rcu), amount_text(bill.wcu), amount_text(workload.peak),
                  amount_text(workload.utilization * 100)));
  add_options(bill, workload, prices);
  if (standard.rates) {
    bill.notes.push_back(
        fmt::format("Prices for {} of {}, without the free tier or tax.", bill.region, standard.rates->as_of));
  }
  return bill;
}

}  // namespace prejoin
