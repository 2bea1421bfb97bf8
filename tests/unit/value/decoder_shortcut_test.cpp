// The decoder takes a shortcut through {"S":"..."} and {"N":"..."}, and looks for escapes a stretch at a time.
#include <simdjson.h>

#include "support/values.h"
#include "value/item_decoder.h"

namespace prejoin {
namespace {

Item decoded_under(std::string_view text, std::vector<std::string> names) {
  const simdjson::padded_string padded(text);
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document document = parser.iterate(padded);
  return Item(ItemDecoder(projection_of(std::move(names))).typed_item(document.get_object()));
}

TEST(DecoderShortcut, ReadsEscapesAndSpaceAtEveryOffset) {
  for (std::size_t length = 0; length < 140; ++length) {
    const std::string run(length, 'x');
    const std::string name = run + "\"\\";
    const std::string text = "{ \"" + run + R"(\"\\" : { "S" : ")" + run + R"(\n\\"  } , "n":{"N":"\u0031.50" }})";
    const Item expected = Value::map({{name, Value::string(run + "\n\\")}, {"n", Value::number("1.5")}});
    EXPECT_EQ(parse_item_json(text), expected);
    EXPECT_EQ(decoded_under(text, {name, "n"}), expected);
  }
}

TEST(DecoderShortcut, FindsAnEscapeHoweverFarFromTheLast) {
  for (std::size_t length = 0; length < 1'100; ++length) {
    const std::string run(length, 'x');
    const std::string text = R"({"a":{"S":"\t"},"skipped":{"S":")" + run + R"("},"\u0062":{"M":{"c":{"S":")" + run +
                             R"(\\"}}},"d":{"S":"\/"}})";
    const Item expected = Value::map(
        {{"a", Value::string("\t")}, {"b", Value::map({{"c", Value::string(run + "\\")}})}, {"d", Value::string("/")}});
    ASSERT_EQ(decoded_under(text, {"a", "b", "d"}), expected);
  }
}

TEST(ShortText, DiffersWhereverOneByteDoes) {
  for (std::size_t length = 0; length < 20; ++length) {
    const std::string text(length, 'x');
    EXPECT_TRUE(same_short_text(text, std::string(text)));
    EXPECT_FALSE(same_short_text(text, text + 'x'));
    for (std::size_t at = 0; at < length; ++at)
      EXPECT_FALSE(same_short_text(text, std::string(text).replace(at, 1, "y")));
  }
}

TEST(DecoderShortcut, TellsApartNamesThatStartAlike) {
  const std::string text = R"({"authorNames":{"S":"c"},"authorNa":{"S":"a"},"é":{"S":"e"},"a\u0000":{"S":"z"},)"
                           R"("authorName":{"S":"b"},"authorNamf":{"L":[]},"a":{"S":""}})";
  EXPECT_EQ(plain_json(parse_item_json(text)),
            R"({"a":"","a\u0000":"z","authorNa":"a","authorName":"b","authorNames":"c","authorNamf":[],"é":"e"})");
  EXPECT_EQ(decoded_under(text, {"a", "authorName"}), plain("{'a':'','authorName':'b'}"));
}

TEST(DecoderShortcut, RefusesWhatOnlyLooksLikeIt) {
  for (const char* text : {R"({"a":{"S":"x"} "b":{"S":"y"}})", R"({"a":{"S":"x"},})", R"({"a"{"S":"x"}})",
                           R"({"a":{"S":"x"})", R"({"a":{"S":"x","N":"1"}})", R"({"a":{"N":"x"}})",
                           R"({"a":{"SX":"x"}})", R"({"a":{"S":"\q"}})", R"({"a":{"S":"x"},"\u0061":{"S":"y"}})"}) {
    EXPECT_NE(error_of([&] { return parse_item_json(text); }), "") << text;
  }
}

}  // namespace
}  // namespace prejoin
