#include "cost/quantity.h"

#include "support/values.h"

namespace prejoin {
namespace {

TEST(Quantity, ReadsWhatPeopleWrite) {
  EXPECT_EQ(parse_amount("1,200"), 1200);
  EXPECT_EQ(parse_amount(" 2.5k "), 2500);
  EXPECT_EQ(parse_amount("1e3"), 1000);
  EXPECT_EQ(parse_size("2.5 KB"), 2560);
  EXPECT_EQ(parse_size("800b"), 800);
  EXPECT_EQ(parse_size("2\u00a0KB"), 2048);
  EXPECT_EQ(parse_size("1,024 bytes"), 1024);
  EXPECT_EQ(parse_size("50GiB"), 50 * bytes_per_gb);
  EXPECT_EQ(parse_size("0"), 0);
  EXPECT_EQ(parse_rate("500/s"), 500);
  EXPECT_EQ(parse_rate("7,200 per Hour"), 2);
  EXPECT_EQ(parse_rate("120 a minute"), 2);
  EXPECT_DOUBLE_EQ(parse_rate("2M/month") * seconds_per_month, 2e6);
  EXPECT_EQ(parse_share("70%"), 0.7);
}

TEST(Quantity, RefusesWhatCouldMeanTwoThings) {
  for (const char* text :
       {"", "0,625", "2,5", "1,2345", ",100", "-1", "-0", "nan", "inf", "1e400", "1.2.3", "5 apples"}) {
    EXPECT_TRUE(mentions(error_of([&] { return parse_amount(text); }), "is not a number")) << text;
  }
  for (const char* text : {"50", "KB", "2,5 KB", "5 B byte"}) {
    EXPECT_TRUE(mentions(error_of([&] { return parse_size(text); }), "with its unit")) << text;
  }
  for (const char* text : {"10", "10/m", "10/", "/s"}) {
    EXPECT_TRUE(mentions(error_of([&] { return parse_rate(text); }), "with its unit")) << text;
  }
  for (const char* text : {"70", "0", "101%"}) EXPECT_NE(error_of([&] { return parse_share(text); }), "") << text;
}

TEST(Quantity, NeverShowsACostAsFree) {
  EXPECT_EQ(dollars_text(0), "$0.00");
  EXPECT_EQ(dollars_text(0.0000319), "$0.0000319");
  EXPECT_EQ(dollars_text(0.5), "$0.50");
  EXPECT_EQ(dollars_text(1234.5), "$1,234.50");
}

TEST(Quantity, PrintsInAFittingUnit) {
  EXPECT_EQ(amount_text(1200.5), "1,200.5");
  EXPECT_EQ(amount_text(12.345), "12.3");
  EXPECT_EQ(bytes_text(1000), "1,000 B");
  EXPECT_EQ(bytes_text(2560), "2.5 KB");
  for (const char* text : {"500/s", "10/day", "5/min", "3/month"}) EXPECT_EQ(rate_text(parse_rate(text)), text);
}

}  // namespace
}  // namespace prejoin
