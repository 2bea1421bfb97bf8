#include <algorithm>

#include "expr/parser.h"
#include "support/simulated_store.h"
#include "support/values.h"
#include "value/number.h"
#include "value/schema.h"
#include "value/size.h"

namespace prejoin {

TEST(Number, NormalisesAsDynamoDbDoes) {
  const std::pair<const char*, const char*> cases[] = {{"+5", "5"},           {"5.", "5"},   {"005", "5"},
                                                       {".5", "0.5"},         {"-0", "0"},   {"1.20", "1.2"},
                                                       {"-12e-4", "-0.0012"}, {"0e999", "0"}};
  for (const auto& [given, stored] : cases) EXPECT_EQ(Value::number(given)->text(), stored);
  EXPECT_EQ(Value::number("1E125")->text().size(), 126U);
}

TEST(Number, RefusesWhatDynamoDbRefuses) {
  for (const char* text : {"", " 1", "0x10", "NaN", "1e", ".", "1E126", "1E-131", "1e99999999999999999999",
                           "123456789012345678901234567890123456789"}) {
    EXPECT_NE(error_of([&] { return Value::number(text); }), "") << text;
  }
}

TEST(Number, KeepsEveryDigit) {
  EXPECT_NE(Value::number("9007199254740993"), Value::number("9007199254740992"));
  EXPECT_EQ(decimal::add("0.1", "0.2"), "0.3");
  EXPECT_EQ(decimal::subtract("99999999999999999999999999999999999999", "-1"), "1" + std::string(38, '0'));
  EXPECT_EQ(decimal::multiply("-1234567890123456789.5", "0.02"), "-24691357802469135.79");
  EXPECT_EQ(plain_json(plain("[12345678901234567890123456789012345678]")), "[12345678901234567890123456789012345678]");
}

TEST(Number, ArithmeticAndOrderAgreeWithScaledIntegers) {
  Dice dice(1);
  const auto draw = [&] {
    return static_cast<std::int64_t>(dice.next() >> (34 + dice.below(30))) * (dice.chance(0.5) ? 1 : -1);
  };
  const auto scaled = [](std::int64_t units, int places) {
    return std::string(Value::number(std::to_string(units) + "e-" + std::to_string(places))->text());
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const std::int64_t a = draw();
    const std::int64_t b = draw();
    const int places = static_cast<int>(dice.below(14));
    ASSERT_EQ(decimal::add(scaled(a, places), scaled(b, places)), scaled(a + b, places));
    ASSERT_EQ(decimal::multiply(scaled(a, places), scaled(b, 2)), scaled(a * b, places + 2));
    ASSERT_EQ(decimal::compare(scaled(a, places), scaled(b, places)), a <=> b);
  }
}

TEST(Value, EqualityIsDynamoDbs) {
  const auto same = [](const char* a, const char* b) { return parse_typed_json(a) == parse_typed_json(b); };
  EXPECT_TRUE(same(R"({"SS":["x","y"]})", R"({"SS":["y","x"]})"));
  EXPECT_TRUE(same(R"({"NS":["10","1.0"]})", R"({"NS":["1","1e1"]})"));
  EXPECT_TRUE(same(R"({"M":{"a":{"N":"1.50"},"b":{"NULL":true}}})", R"({"M":{"b":{"NULL":true},"a":{"N":"1.5"}}})"));
  EXPECT_FALSE(same(R"({"SS":["x","y"]})", R"({"L":[{"S":"x"},{"S":"y"}]})"));
  EXPECT_FALSE(same(R"({"L":[{"S":"x"},{"S":"y"}]})", R"({"L":[{"S":"y"},{"S":"x"}]})"));
  EXPECT_FALSE(same(R"({"N":"7"})", R"({"S":"7"})"));
  EXPECT_NE(Value::string(""), Value::null());
  EXPECT_NE(Value::string(""), Value());
}

TEST(Value, AllTenTypesSurviveJson) {
  const std::string json =
      R"({"b":{"B":"AP8="},"bool":{"BOOL":false},"bs":{"BS":["","AQID"]},"l":{"L":[{"S":")" + std::string(300, 'x') +
      R"("},{"L":[]}]},"m":{"M":{"é\"":{"M":{}}}},"n":{"N":"-0.5"},"ns":{"NS":["2","10"]},"null":{"NULL":true},)"
      R"("s":{"S":"a\n\u0000"},"ss":{"SS":["","x"]}})";
  EXPECT_EQ(item_json(parse_item_json(json)), json);
  EXPECT_EQ(parse_item_json(json)["b"].text(), std::string_view("\0\xff", 2));
}

TEST(Value, BadJsonNamesThePath) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"a":{"L":[{"S":"x"},{"M":{"b":{"N":"abc"}}}]}})", "a[1].b: \"abc\" is not a number"},
      {R"({"a":{"M":{"M":{"x":{"S":"1"}}}}})", "a.M: \"x\" is not a DynamoDB type"},
      {R"({"a":{"SS":[]}})", "a: A set cannot be empty"},
      {R"({"a":{"NS":["1","1.0"]}})", "twice"},
      {R"({"a":{"B":"!"}})", "base64"},
      {R"({"a":{"S":"x"},"a":{"S":"y"}})", "a: The name appears twice"},
      {R"({"a":{"S":"x"})", "not valid JSON"},
      {R"({"a":{"S":"x"},})", "trailing commas"},
      {R"({"a":{"S":"C:\users"}})", "stray backslash"},
      {"[]", "Expected a JSON object"},
  };
  for (const auto& [json, message] : cases)
    EXPECT_TRUE(mentions(error_of([&] { return parse_item_json(json); }), message));
}

TEST(Value, NestsAsDeepAsDynamoDbAndNoDeeper) {
  const auto nested = [](int containers) {
    std::string json = R"({"S":"x"})";
    for (int i = 0; i < containers; ++i) json = R"({"L":[)" + json + "]}";
    return error_of([&] { return parse_item_json(R"({"a":)" + json + "}"); });
  };
  EXPECT_EQ(nested(31), "");
  EXPECT_TRUE(mentions(nested(32), "more than 32 levels"));
}

TEST(Size, MatchesMeasuredNumbers) {
  const std::pair<const char*, std::size_t> cases[] = {
      {"0", 1},         {"12", 2},
      {"100", 2},       {"0.15", 2},
      {"0.0000001", 2}, {"1E125", 2},
      {"123", 3},       {"1010", 3},
      {"1.5", 3},       {"-42", 3},
      {"1.234", 4},     {"100.5", 4},
      {"3.14159", 5},   {"12345678901234567890123456789012345678", 20}};
  for (const auto& [number, size] : cases) EXPECT_EQ(value_size(Value::number(number)), size) << number;
}

TEST(Size, CountsNamesAndContainers) {
  EXPECT_EQ(item_size(plain("{'é':'ab','l':[true,null],'m':{'k':'v'}}")),
            (2U + 2) + (1 + 3 + 2 + 2) + (1 + 3 + 1 + 1 + 1));
  EXPECT_EQ(value_size(parse_typed_json(R"({"SS":["ab","c"]})")), 3U);
}

TEST(Path, SetsAndRemovesInsideContainers) {
  const Item item = plain("{'a':{'l':[1,2]},'z':0}");
  const auto with = [&](const char* path, ValueView value) { return with_value_at(item, parse_path(path), value); };
  EXPECT_EQ(with("a.l[1]", Value::integer(9)), plain("{'a':{'l':[1,9]},'z':0}"));
  EXPECT_EQ(with("a.l[7]", Value::integer(9)), plain("{'a':{'l':[1,2,9]},'z':0}"));
  EXPECT_EQ(with("a.l[0]", {}), plain("{'a':{'l':[2]},'z':0}"));
  EXPECT_EQ(with("m", Value::null()), plain("{'a':{'l':[1,2]},'m':null,'z':0}"));
  EXPECT_EQ(with("A", Value::null()), plain("{'A':null,'a':{'l':[1,2]},'z':0}"));
  EXPECT_EQ(with("zz", Value::null()), plain("{'a':{'l':[1,2]},'z':0,'zz':null}"));
  EXPECT_EQ(with("a.l", {}), plain("{'a':{},'z':0}"));
  EXPECT_EQ(with("m", {}), item);
  EXPECT_EQ(with("a.l[2]", {}), item);
  EXPECT_FALSE(with("b.c", Value::null()));
  EXPECT_FALSE(with("z.c", Value::null()));
}

TEST(Path, TextParsesBack) {
  for (const char* text : {"GSI1-PK", "Status#Date", "a.b[0][*].*", "`a b`.`c``d`", "`true`", "`2fa`", "a.`.`"}) {
    EXPECT_EQ(parse_path(text).text(), text);
  }
  EXPECT_TRUE(parse_path("lines[*].a").overlaps(parse_path("lines[3]")));
  EXPECT_FALSE(parse_path("lines[*].a").overlaps(parse_path("lines[3].b")));
}

TEST(TableSchema, TypicalItemIsTheMeanOrOneKilobyte) {
  EXPECT_EQ((TableSchema{.item_count = 4, .size_bytes = 1000}.typical_item_bytes()), 250);
  EXPECT_EQ((TableSchema{.item_count = 4}.typical_item_bytes()), 1024);
  EXPECT_EQ((TableSchema{.size_bytes = 1000}.typical_item_bytes()), 1024);
}

}  // namespace prejoin
