#include "cost/quantity.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "base/error.h"
#include "base/text.h"

namespace prejoin {
namespace {

struct QuantityUnit {
  std::string_view spellings;  // between spaces; the first is the one shown
  double worth;

  [[nodiscard]] std::string_view shown() const { return spellings.substr(0, spellings.find(' ')); }
};

constexpr auto size_units = std::to_array<QuantityUnit>({{"B byte bytes", 1},
                                                         {"KB K KiB", 1 << 10},
                                                         {"MB M MiB", 1 << 20},
                                                         {"GB G GiB", bytes_per_gb},
                                                         {"TB T TiB", bytes_per_gb * 1024}});
constexpr auto time_units = std::to_array<QuantityUnit>({{"s sec second", 1},
                                                         {"min minute", 60},
                                                         {"hour h hr", 3600},
                                                         {"day d", seconds_per_day},
                                                         {"week w wk", 7 * seconds_per_day},
                                                         {"month mo", seconds_per_month},
                                                         {"year y yr", 12 * seconds_per_month}});
constexpr auto count_units = std::to_array<QuantityUnit>({{"k thousand", 1e3}, {"M million", 1e6}, {"billion", 1e9}});

// Keeps every product of a few quantities finite.
constexpr double largest_quantity = 1e15;

std::string_view without_blanks(std::string_view text) {
  // Word processors put a no-break space between a number and its unit.
  if (constexpr std::string_view no_break_space = "\u00a0"; text.starts_with(no_break_space)) {
    text.remove_prefix(no_break_space.size());
  }
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::optional<double> worth_of(std::string_view name, std::span<const QuantityUnit> units) {
  if (without_blanks(name).contains(' ')) return std::nullopt;
  const std::string wanted = fmt::format(" {} ", lower_case(without_blanks(name)));
  for (const QuantityUnit& unit : units) {
    if (fmt::format(" {} ", lower_case(unit.spellings)).contains(wanted)) return unit.worth;
  }
  return std::nullopt;
}

// Removes the number that `text` starts with. Commas must group thousands, so "0,625" and "2,5" are no numbers.
std::optional<double> take_quantity(std::string_view& text) {
  text = without_blanks(text);
  const std::string_view whole = text.substr(0, text.find_first_not_of("0123456789,"));
  const bool grouped = whole.contains(',');
  if (grouped && (whole.front() == '0' || whole.front() == ',')) return std::nullopt;
  std::string digits;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if (grouped && (whole[i] == ',') != ((whole.size() - i) % 4 == 0)) return std::nullopt;
    if (whole[i] != ',') digits += whole[i];
  }
  digits += text.substr(whole.size());
  double number = 0;
  const auto [end, fault] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (fault != std::errc() || !std::isfinite(number) || std::signbit(number)) return std::nullopt;
  if (number > largest_quantity) return std::nullopt;
  text = without_blanks(text.substr(text.size() - static_cast<std::size_t>(digits.data() + digits.size() - end)));
  return number;
}

std::optional<double> amount_in(std::string_view text) {
  const auto number = take_quantity(text);
  if (!number || text.empty()) return number;
  return worth_of(text, count_units).transform([&](double worth) { return *number * worth; });
}

Error bad_quantity(std::string_view text, std::string_view what, std::string_view examples) {
  return bad_input(fmt::format("\"{}\" is not {}.", printable(text.substr(0, 60)), what),
                   fmt::format("Write it like {}.", examples));
}

std::string grouped_decimal(double number, int decimals) {
  std::string text = fmt::format("{:.{}f}", number, decimals);
  for (std::size_t at = std::min(text.find('.'), text.size()); at > 3; at -= 3) text.insert(at - 3, ",");
  return text;
}

// With no needless zeros, but at least `least_decimals`.
std::string to_significant(double number, int digits, int least_decimals) {
  const int magnitude = number > 0 ? static_cast<int>(std::floor(std::log10(number))) : 0;
  int decimals = std::clamp(digits - 1 - magnitude, least_decimals, 15);
  std::string text = grouped_decimal(number, decimals);
  for (; decimals > least_decimals && text.back() == '0'; --decimals) text.pop_back();
  if (text.back() == '.') text.pop_back();
  return text;
}

}  // namespace

double parse_amount(std::string_view text) {
  if (const auto amount = amount_in(text)) return *amount;
  throw bad_quantity(text, "a number of 0 or more", "50, 0.625, 1,200 or 2M");
}

double parse_size(std::string_view text) {
  std::string_view unit = text;
  const auto number = take_quantity(unit);
  if (number == 0 && unit.empty()) return 0;
  const auto worth = worth_of(unit, size_units);
  if (!number || !worth) throw bad_quantity(text, "a size with its unit", "800 B, 2.5 KB or 50 GB");
  return *number * *worth;
}

double parse_rate(std::string_view text) {
  for (const std::string_view separator : {"/", " per ", " a ", " an "}) {
    const std::size_t at = text.find(separator);
    if (at == std::string_view::npos) continue;
    const auto amount = amount_in(text.substr(0, at));
    const auto seconds = worth_of(text.substr(at + separator.size()), time_units);
    if (amount && seconds) return *amount / *seconds;
  }
  if (amount_in(text) == 0) return 0;
  throw bad_quantity(text, "a rate with its unit", "500/s, 10/day or 2M/month");
}

double parse_share(std::string_view text) {
  std::string_view unit = text;
  const double share = take_quantity(unit).value_or(0) / (unit == "%" ? 100 : 1);
  if (share > 0 && share <= 1 && (unit.empty() || unit == "%")) return share;
  throw bad_quantity(text, "a share above 0% and up to 100%", "70% or 0.7");
}

std::string dollars_text(double dollars) { return "$" + to_significant(dollars, 3, 2); }

std::string amount_text(double amount) {
  // Half units are common, and exact.
  return to_significant(amount, 3, amount - std::floor(amount) == 0.5 ? 1 : 0);
}

std::string amount_of(double amount, std::string_view noun) {
  const std::string number = amount_text(amount);
  return fmt::format("{} {}{}", number, noun, number == "1" ? "" : "s");
}

std::string bytes_text(double bytes) {
  const QuantityUnit* unit = size_units.data();
  while (unit != &size_units.back() && bytes >= unit->worth * 1024) ++unit;
  return fmt::format("{} {}", to_significant(bytes / unit->worth, unit->worth == 1 ? 1 : 3, 0), unit->shown());
}

std::string rate_text(double per_second) {
  if (per_second == 0) return "0";
  // The shortest period in which it is a whole number, as the user probably wrote it; or else at least one.
  const auto whole_in = [&](const QuantityUnit& unit) {
    const double amount = per_second * unit.worth;
    return amount > 0.5 && std::abs(amount - std::round(amount)) < 1e-9;
  };
  const auto* unit = per_second >= 1 ? time_units.begin() : std::ranges::find_if(time_units, whole_in);
  if (unit == time_units.end()) {
    unit = time_units.begin();
    while (unit != &time_units.back() && per_second * unit->worth < 1) ++unit;
  }
  return fmt::format("{}/{}", amount_text(per_second * unit->worth), unit->shown());
}

}  // namespace prejoin
