#include "cost/units.h"

#include "support/values.h"
#include "value/path.h"
#include "value/size.h"

namespace prejoin {
namespace {

TableSchema table_with(IndexSchema::Projects projects, std::vector<std::string> included = {}) {
  return {.name = "t",
          .key = {{{"id", Type::string}}},
          .indexes = {{.name = "byTeam",
                       .key = {{{"team", Type::string}}},
                       .projects = projects,
                       .included = std::move(included)}}};
}

Item padded_to(std::size_t bytes, const std::string& json) {
  const Item item = plain(json);
  const std::string name = "pad";
  return with_value_at(item, Path::attribute(name),
                       Value::string(std::string(bytes - item_size(item) - name.size(), 'x')));
}

TEST(Units, RoundUpToWholeBlocks) {
  EXPECT_EQ(read_units(0, true), 1);
  EXPECT_EQ(read_units(0, false), 0.5);
  EXPECT_EQ(read_units(4096, true), 1);
  EXPECT_EQ(read_units(4097, true), 2);
  EXPECT_EQ(read_units(8193, false), 1.5);
  EXPECT_EQ(write_units(0), 1);
  EXPECT_EQ(write_units(1024), 1);
  EXPECT_EQ(write_units(1025), 2);
  EXPECT_EQ(write_units(max_item_bytes), 400);
}

TEST(Units, TableTakesTheLargerOfBeforeAndAfter) {
  const TableSchema table{.name = "t", .key = {{{"id", Type::string}}}};
  const Item small = padded_to(100, "{'id':'a'}");
  const Item large = padded_to(2560, "{'id':'a'}");
  EXPECT_EQ(write_units(table, small, large).table, 3);
  EXPECT_EQ(write_units(table, large, small).table, 3);
  EXPECT_EQ(write_units(table, large, {}).table, 3);
  EXPECT_EQ(write_units(table, {}, small).table, 1);
  EXPECT_EQ(write_units(table, {}, {}).table, 1);
}

TEST(Units, IndexesAreChargedOnTheirOwnEntries) {
  using enum IndexSchema::Projects;
  struct Case {
    const char* why;
    TableSchema table;
    Item before, after;
    double units;
  };
  const Item red = padded_to(2560, "{'id':'a','team':'red','n':1}");
  const Item tan = padded_to(2560, "{'id':'a','team':'tan','n':1}");
  const Item red_edited = padded_to(2560, "{'id':'a','team':'red','n':2}");
  const Item no_team = padded_to(2560, "{'id':'a','n':1}");
  const Case cases[] = {
      {"three bytes of a keys-only index's key", table_with(keys_only), red, tan, 2},
      {"a key change rounds each entry", table_with(all), red, padded_to(1025, "{'id':'a','team':'tan'}"), 3 + 2},
      {"the entry appears", table_with(all), no_team, red, 3},
      {"the entry disappears", table_with(keys_only), red, no_team, 1},
      {"the item is deleted", table_with(all), red, {}, 3},
      {"a projected attribute, on the larger entry", table_with(all), red, padded_to(50, "{'id':'a','team':'red'}"), 3},
      {"an included attribute", table_with(include, {"n"}), red, red_edited, 1},
      {"an attribute that is not projected", table_with(keys_only), red, red_edited, 0},
      {"nothing changes", table_with(all), red, red, 0},
      {"in the index neither before nor after", table_with(all), no_team, padded_to(50, "{'id':'a'}"), 0},
  };
  for (const Case& each : cases) {
    const WriteUnits units = write_units(each.table, each.before, each.after);
    EXPECT_EQ(units.table, 3) << each.why;
    EXPECT_EQ(units.index, each.units) << each.why;
  }
}

TEST(Units, EveryIndexAddsItsOwn) {
  TableSchema table = table_with(IndexSchema::Projects::all);
  table.indexes.push_back({.name = "local", .global = false, .key = {{{"id", Type::string}}, {{"n", Type::number}}}});
  EXPECT_EQ(write_units(table, plain("{'id':'a','team':'x','n':1}"), plain("{'id':'a','team':'x','n':2}")).index,
            1 + 2);
}

}  // namespace
}  // namespace prejoin
