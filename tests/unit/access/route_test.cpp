#include "access/join_route.h"
#include "expr/parser.h"
#include "support/world.h"

namespace prejoin {
namespace {

Route route_in(World& world, const char* condition, const char* entity = "") {
  return choose_route(world.catalog.table("t", world.job), parse_condition(condition),
                      {.entity = world.parsed->find_entity(entity)});
}

constexpr const char* shop = R"(
entities:
  order: {table: t, match: {PK: "O#${orderId}", SK: META}}
  line: {table: t, match: {PK: "O#${orderId}", SK: "L#${productId}"}}
rules:
)";

}  // namespace

TEST(Route, ReadsAsLittleAsIsSure) {
  World world(shop + std::string("  {}"), {}, {"by"}, [](TableSchema& table) {
    table.indexes.push_back({.name = "sparse", .key = {{{"team", Type::string}}, {{"rank", Type::number}}}});
  });
  const std::pair<const char*, const char*> cases[] = {
      {"PK = 'a' AND SK IN ('b', 'c')", "GetItem"},
      {"'a' = PK AND SK > 'b'", "Query"},
      {"(PK = 'a' OR PK = 'b') AND x = 1", "Query"},
      {"by = 'a'", "Query on by"},
      {"team = 'a' AND rank > 1", "Query on sparse"},
      {"team = 'a'", "Scan"},
      {"PK = 1", "Scan"},
      {"PK = 'a' OR by = 'a'", "Scan"},
      {"NOT PK = 'a'", "Scan"},
      {"begins_with(PK, 'a')", "Scan"},
  };
  for (const auto& [condition, route] : cases) EXPECT_EQ(route_in(world, condition).text(), route) << condition;
  EXPECT_EQ(route_in(world, "orderId = '7'", "order").keys, std::vector{World::key("O#7", "META")});
  EXPECT_EQ(route_in(world, "orderId = '7'", "line").queries.at(0).key_conditions.at(1),
            parse_condition("begins_with(SK, 'L#')"));
}

TEST(Route, SendsNothingThatDynamoDbWouldRefuse) {
  World world(shop + std::string("  {}"), {});
  EXPECT_EQ(route_in(world, "PK IN ('', 'a', 'a') AND SK = 'b'").keys.size(), 1U);
  EXPECT_TRUE(route_in(world, "PK = 'a' AND SK > 'z' AND SK < 'b'").queries.empty());
  EXPECT_EQ(route_in(world, "PK = 'a' AND begins_with(SK, '')").queries.at(0).key_conditions.size(), 1U);
}

TEST(JoinRoute, TriesEveryWayOfSplittingATemplate) {
  World world(R"(
entities:
  thread: {table: t, where: attribute_exists(n)}
  reply: {table: t, where: attribute_exists(thread)}
rules:
  r: {holder: thread, source: reply, join: {"${PK}#${SK}": thread}, copy: {replies: count()}}
)",
              {});
  const Ref ref = Value::string("C##tips");
  EXPECT_EQ(join_route(*world.data, world.parsed->rule("r"), Side::holder, {&ref, 1}).keys.size(), 2U);
}

TEST(JoinRoute, UsesADerivedIndexOnlyWhenVouchedForAndReportsWhatItMisses) {
  const auto rules = [](const std::string& via) {
    return blog_entities +
           ("  author: {holder: post, source: user, join: {by: userId}, copy: {who: name}" + via + "}\n") +
           "  key: {holder: post, repair: false, copy: {G: \"BY#${by}\"}}";
  };
  const Lines items{"{'PK':'U#1','name':'a'}", "{'PK':'P#1','by':1,'who':'a','G':'BY#1'}",
                    "{'PK':'P#2','by':1,'who':'a','G':'BY#2'}"};
  World unvouched(rules(""), items, {"G"});
  EXPECT_EQ(join_route(*unvouched.data, unvouched.parsed->rule("author"), Side::holder).text(), "Scan");
  World vouched(rules(", via: G"), items, {"G"});
  EXPECT_EQ(join_route(*vouched.data, vouched.parsed->rule("author"), Side::holder).text(), "Query on G");
  EXPECT_EQ(vouched.audit().back(), "P#2 unindexed (index G does not list this post under its reference)");
  EXPECT_TRUE(mentions(error_of([&] { return World(rules(", via: g"), items, {"G"}).writes(); }), "Did you mean G?"));
}

TEST(LiveSources, FindsSourcesThatAnEarlierRuleMoves) {
  World world(shop + std::string(R"(
  owner: {holder: line, source: order, join: {orderId: orderId}, copy: {by: customer}}
  siblings: {holder: order, source: line, join: {customer: by}, copy: {n: count()}}
)"),
              {"{'PK':'O#1','SK':'META','customer':'a'}", "{'PK':'O#1','SK':'L#1','by':'a'}",
               "{'PK':'O#1','SK':'L#2','by':'b'}"},
              {"by"});
  EXPECT_EQ(world.audit(), (Lines{"O#1 missing n 2", "O#1 stale by 'a'"}));
  EXPECT_TRUE(world.repair_all().complete());
  EXPECT_EQ(world.audit(), Lines{});
}

}  // namespace prejoin
