#pragma once
#include <fmt/format.h>

#include "support/simulated_store.h"
#include "unit/audit/audit_rig.h"

namespace prejoin::blog_fixture {

using Lines = std::vector<std::string>;

constexpr std::string_view entities = R"(
tables: {t: {key: [PK, SK]}}
entities:
  user: {table: t, match: {PK: "U#${userId}"}}
  post: {table: t, match: {PK: "P#${postId}"}}
rules:
)";
constexpr std::string_view author_rule =
    "  author: {holder: post, source: user, join: {owner: userId}, copy: {authorName: name}}\n";

inline std::string rules_with(std::string_view rules) { return fmt::format("{}{}", entities, rules); }

inline Item user(int id, std::string_view name, std::string_view more = "") {
  return plain(fmt::format("{{'PK':'U#{}','SK':'-','name':'{}'{}}}", id, name, more));
}

inline Item post(int id, int owner, std::string_view name, std::string_view more = "") {
  return plain(fmt::format("{{'PK':'P#{}','SK':'-','owner':'{}','authorName':'{}'{}}}", id, owner, name, more));
}

// Ten users; every tenth post is stale.
inline std::vector<Item> blog_of(int posts) {
  std::vector<Item> items;
  items.reserve(10 + posts);
  for (int id = 0; id < 10; ++id) items.push_back(user(id, fmt::format("name{}", id)));
  for (int id = 0; id < posts; ++id)
    items.push_back(post(id, id % 7, id % 10 == 0 ? "old" : fmt::format("name{}", id % 7)));
  return items;
}

// A live table whose every request the test can watch and interfere with.
struct LiveTable {
  explicit LiveTable(const std::vector<Item>& items, const TableSchema& schema = audited_schema()) {
    store.create_table(schema, Job());
    for (const Item& item : items) store.put("t", item);
  }

  Dice dice{1};
  ManualClock clock;
  SimulatedStore store{dice, clock};
};

}  // namespace prejoin::blog_fixture
