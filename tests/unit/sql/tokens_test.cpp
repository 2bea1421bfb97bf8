#include "sql/tokens.h"

#include <gtest/gtest.h>

namespace prejoin::sql {
namespace {

TEST(SqlTokens, OnlyBareSemicolonsSplit) {
  using Parts = std::vector<std::string_view>;
  const std::pair<std::string_view, Parts> cases[] = {
      {" a ;; b -- c;\n", {"a", "b"}},
      {R"('x'';' "y"";" ; z)", {R"('x'';' "y"";")", "z"}},
      {R"(E'\';'; '\'; z)", {R"(E'\';')", R"('\')", "z"}},
      {"$t$ $$; $t$; $1; a$b$; c", {"$t$ $$; $t$", "$1", "a$b$", "c"}},
      {"a /* /* ; */ ; */ b", {"a /* /* ; */ ; */ b"}},
      {"'open; b", {"'open; b"}},
      {"-- nothing", {}},
  };
  for (const auto& [text, parts] : cases) EXPECT_EQ(split_statements(text), parts) << text;
}

TEST(SqlTokens, QuotingReadsBack) {
  for (const std::string name : {"", "a\"b", "it's", "\"\"", "a;--"}) {
    for (const std::string& quoted : {quoted_name(name), quoted_text(name)}) {
      const std::vector<Token> tokens = tokenize(quoted);
      ASSERT_EQ(tokens.size(), 1U) << quoted;
      EXPECT_EQ(tokens.front().name(), name);
    }
  }
}

TEST(SqlTokens, RewritesLeadBackToTheOriginalPlace) {
  Rewrite rewrite;
  rewrite.replace(2, 3, "long");
  rewrite.replace(4, 8, "x");
  rewrite.replace(5, 6, "overlaps");
  EXPECT_EQ(rewrite.applied_to("a b cdef g"), "a long x g");
  const std::size_t originals[] = {0, 1, 2, 2, 2, 2, 3, 4, 8, 9};
  for (std::size_t at = 0; at < std::size(originals); ++at) EXPECT_EQ(rewrite.original_position(at), originals[at]);
}

}  // namespace
}  // namespace prejoin::sql
