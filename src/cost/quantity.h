#pragma once
#include <string>
#include <string_view>

// Amounts as people write and read them. None is negative. Sizes are in powers of 1,024, as DynamoDB counts.
namespace prejoin {

// The parsers throw Error. A size or rate needs its unit, since a wrong guess would be off by thousands.
[[nodiscard]] double parse_amount(std::string_view text);  // "1,200", "0.5", "2M"
[[nodiscard]] double parse_size(std::string_view text);    // "2.5 KB", as bytes
[[nodiscard]] double parse_rate(std::string_view text);    // "10/day", as a rate for a second
[[nodiscard]] double parse_share(std::string_view text);   // "70%" or "0.7"

// "$1,234.50", "$0.625", "$0.0000319": never "$0.00" for what is not free.
[[nodiscard]] std::string dollars_text(double dollars);
// "1,200", "0.5", "12.3"
[[nodiscard]] std::string amount_text(double amount);
// "1 read unit", "0.5 read units"
[[nodiscard]] std::string amount_of(double amount, std::string_view noun);
// "512 B", "2.5 KB", "1.2 GB"
[[nodiscard]] std::string bytes_text(double bytes);
// "500/s", "10/day"
[[nodiscard]] std::string rate_text(double per_second);

constexpr double hours_per_month = 730;
constexpr double seconds_per_day = 86'400;
constexpr double seconds_per_month = hours_per_month * 3600;
constexpr double bytes_per_gb = 1 << 30;

}  // namespace prejoin
