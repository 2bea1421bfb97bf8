#include "support/simulated_blog.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "base/text.h"
#include "expr/evaluate.h"
#include "rules/load.h"
#include "value/json.h"

namespace prejoin {
namespace {

constexpr std::size_t blog_teams = 2;
constexpr std::size_t blog_users = 3;
constexpr std::size_t blog_posts = 5;

constexpr const char* simulated_rules = R"(
entities:
  team:
    table: teams
  user:
    table: blog
    match:
      PK: USER#${userId}
      SK: PROFILE
  post:
    table: blog
    match:
      PK: POST#${postId}
      SK: META
    touch:
      version: increment
  list:
    table: blog
    match:
      PK: LIST#${listId}
      SK: META
rules:
  user-team:
    holder: user
    source: team
    join:
      teamId: teamId
    copy:
      teamTitle: title
  post-author:
    holder: post
    source: user
    join:
      authorId: userId
    copy:
      authorName: name
      author.name: name
  post-team:
    holder: post
    source: user
    join:
      authorId: userId
    copy:
      teamTitle: teamTitle
  post-by-name:
    holder: post
    copy:
      nameKey: AUTHOR#${lower(authorName)}
  user-posts:
    holder: user
    source: post
    join:
      userId: authorId
    copy:
      postCount: count()
      likeTotal: sum(likes)
  list-names:
    holder: list
    source: user
    each: entries[*]
    join:
      userId: userId
    copy:
      name: name
)";

KeyAttribute text_key(std::string name) { return {std::move(name), Type::string}; }

Key blog_key(std::string_view kind, std::string_view id, std::string_view sort) {
  return Value::map({{"PK", Value::string(fmt::format("{}#{}", kind, id))}, {"SK", Value::string(sort)}});
}

Action assigning(std::string_view name, ValueView value) { return Action::assign(Path::attribute(name), value); }

Item with_attribute(const Item& item, std::string_view name, ValueView value) {
  return with_value_at(item, Path::attribute(name), value);
}

Value plus_one(ValueView number) { return Value::integer(static_cast<std::int64_t>(number.to_double()) + 1); }

std::uint64_t number_in_environment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoull(text);
}

}  // namespace

const std::shared_ptr<const Rules>& SimulatedBlog::rules() {
  static const auto parsed = parse_rules(simulated_rules, "simulated.yaml");
  return parsed;
}

Key SimulatedBlog::team_key(std::string_view id) { return Value::map({{"teamId", Value::string(id)}}); }
Key SimulatedBlog::user_key(std::string_view id) { return blog_key("USER", id, "PROFILE"); }
Key SimulatedBlog::post_key(std::string_view id) { return blog_key("POST", id, "META"); }
Key SimulatedBlog::list_key() { return blog_key("LIST", "1", "META"); }

SimulatedBlog::SimulatedBlog(SimulatedStore& store, Dice& dice) : store_(&store), dice_(&dice) {
  const Job job;
  const std::string view(both_images);
  store.create_table({.name = "teams", .key = {{text_key("teamId")}}, .stream_view = view}, job);
  const auto projects = dice.chance(0.5) ? IndexSchema::Projects::all : IndexSchema::Projects::keys_only;
  store.create_table({.name = "blog",
                      .key = {{text_key("PK")}, {text_key("SK")}},
                      .indexes = {{.name = "byAuthor", .key = {{text_key("authorId")}}, .projects = projects},
                                  {.name = "byTeam", .key = {{text_key("teamId")}}},
                                  {.name = "byName", .key = {{text_key("nameKey")}}}},
                      .stream_view = view},
                     job);

  const Faults faults = std::exchange(store.faults, {});
  const auto id = [](std::size_t number) { return Value::string(std::to_string(number)); };
  for (std::size_t team = 1; team <= blog_teams; ++team) {
    store.put("teams", with_attribute(team_key(id(team)->text()), "title", any_name()));
  }
  for (std::size_t user = 1; user <= blog_users; ++user) create_user(id(user));
  for (std::size_t post = 1; post < blog_posts; ++post) create_post(id(post));
  store.put("blog", with_attribute(list_key(), "entries", Value::list(std::array{any_entry(), any_entry()})));
  // Posts take their team's title from users, whose keys sort after theirs.
  const std::map<Key, Item> items = store.items("blog");
  for (auto item = items.rbegin(); item != items.rend(); ++item) store.put("blog", with_right_copies(item->second));
  store.faults = faults;
}

Value SimulatedBlog::any_id(std::size_t count) { return Value::string(std::to_string(1 + dice_->below(count))); }

Value SimulatedBlog::any_name() { return Value::string(std::array{"Ada", "Bo", "Cy"}[dice_->below(3)]); }

Value SimulatedBlog::any_entry() { return Value::map({{"userId", any_id(blog_users)}, {"name", any_name()}}); }

void SimulatedBlog::create_user(const Value& id) {
  store_->put("blog", apply_actions(user_key(id->text()), std::array{assigning("name", any_name()),
                                                                     assigning("teamId", any_id(blog_teams))}));
}

// Half the time from a fresh read of the author, and otherwise from an old one.
void SimulatedBlog::create_post(const Value& id) {
  const Value name = any_name();
  const Item post = apply_actions(
      post_key(id->text()), std::array{assigning("authorId", any_id(blog_users)), assigning("authorName", name),
                                       assigning("author", Value::map({{"name", name}})),
                                       assigning("likes", Value::integer(static_cast<std::int64_t>(dice_->below(2)))),
                                       assigning("version", Value::integer(1))});
  store_->put("blog", dice_->chance(0.5) ? with_right_copies(post) : post);
}

void SimulatedBlog::update(const Key& key, std::vector<Action> actions) {
  const Item item = store_->peek("blog", key);
  if (item["version"]) actions.push_back(assigning("version", plus_one(item["version"])));
  store_->put("blog", apply_actions(item, actions));
}

void SimulatedBlog::change_user() {
  const Value id = any_id(blog_users);
  const Key key = user_key(id->text());
  const std::size_t roll = dice_->below(20);
  if (!store_->peek("blog", key)) {
    create_user(id);
  } else if (roll == 0) {
    store_->erase("blog", key);
  } else if (roll == 1) {
    update(key, {assigning("name", {})});
  } else if (roll == 2) {
    update(key, {assigning("bio", Value::integer(++edits_))});
  } else if (roll < 6) {
    update(key, {assigning("teamId", any_id(blog_teams))});
  } else {
    update(key, {assigning("name", any_name())});
  }
}

void SimulatedBlog::change_post() {
  const Value id = any_id(blog_posts);
  const Key key = post_key(id->text());
  const Item post = store_->peek("blog", key);
  const std::size_t roll = dice_->below(10);
  if (!post) {
    create_post(id);
  } else if (roll < 2) {
    store_->erase("blog", key);
  } else if (roll < 4) {
    update(key, {assigning("authorId", any_id(blog_users))});
  } else if (roll < 6) {
    const Item moved =
        with_attribute(with_attribute(post, "authorId", any_id(blog_users)), "version", plus_one(post["version"]));
    store_->put("blog", with_right_copies(moved));
  } else if (roll < 8) {
    update(key, {assigning("likes", plus_one(post["likes"]))});
  } else if (roll < 9) {
    update(key, {assigning("body", Value::integer(++edits_))});
  } else {
    update(key, {assigning("authorName", any_name())});
  }
}

void SimulatedBlog::change_list() {
  const Item list = store_->peek("blog", list_key());
  std::vector<Value> entries;
  for (const std::size_t at : dice_->order(list["entries"].count())) entries.emplace_back(list["entries"].at(at));
  if (entries.size() > 1 && dice_->chance(0.25)) entries.pop_back();
  if (entries.size() < 3 && dice_->chance(0.3)) entries.insert(entries.begin(), any_entry());
  update(list_key(), {assigning("entries", Value::list(entries)), assigning("body", Value::integer(++edits_))});
}

void SimulatedBlog::step() {
  const std::size_t roll = dice_->below(10);
  if (roll < 1) {
    const Key team = team_key(any_id(blog_teams)->text());
    store_->put("teams", with_attribute(team, "title", any_name()));
  } else if (roll < 2) {
    change_list();
  } else if (roll < 6) {
    change_user();
  } else {
    change_post();
  }
}

Item SimulatedBlog::with_right_copies(const Item& item) const {
  const std::string_view partition = item["PK"].text();
  Item right = item;
  if (partition.starts_with("USER#")) {
    right = with_attribute(right, "teamTitle", store_->peek("teams", team_key(item["teamId"].text()))["title"]);
    std::int64_t count = 0;
    std::int64_t likes = 0;
    for (const auto& [key, post] : store_->items("blog")) {
      if (post["authorId"].text() != partition.substr(5)) continue;
      ++count;
      likes += static_cast<std::int64_t>(post["likes"].to_double());
    }
    if (count > 0 || item["postCount"]) right = with_attribute(right, "postCount", Value::integer(count));
    if (count > 0 || item["likeTotal"]) right = with_attribute(right, "likeTotal", Value::integer(likes));
  } else if (partition.starts_with("POST#")) {
    if (const Item author = store_->peek("blog", user_key(item["authorId"].text()))) {
      right = with_attribute(right, "authorName", author["name"]);
      right = with_attribute(right, "author", Value::map({{"name", author["name"]}}));
      right = with_attribute(right, "teamTitle", author["teamTitle"]);
    }
    const ValueView name = right["authorName"];
    right = with_attribute(right, "nameKey", name ? Value::string("AUTHOR#" + lower_case(name.text())) : Value());
  } else {
    std::vector<Value> entries;
    for (const ValueView entry : item["entries"].elements()) {
      const Item user = store_->peek("blog", user_key(entry["userId"].text()));
      entries.push_back(user ? with_attribute(Value(entry), "name", user["name"]) : Value(entry));
    }
    right = with_attribute(right, "entries", Value::list(entries));
  }
  return right;
}

std::vector<std::string> SimulatedBlog::wrong_copies() const {
  std::vector<std::string> wrong;
  for (const auto& [key, item] : store_->items("blog")) {
    const Item right = with_right_copies(item);
    for (const std::string_view name :
         {"teamTitle", "postCount", "likeTotal", "authorName", "author", "nameKey", "entries"}) {
      if (item[name] == right[name]) continue;
      wrong.push_back(
          fmt::format("{} {} is {}, not {}", key["PK"].text(), name, plain_json(item[name]), plain_json(right[name])));
    }
  }
  return wrong;
}

void for_each_seed(std::uint64_t quick_count, const std::function<void(std::uint64_t seed)>& simulate) {
  const std::uint64_t first = number_in_environment("PREJOIN_FIRST_SEED", 1);
  const std::uint64_t end = first + number_in_environment("PREJOIN_SEEDS", quick_count);
  for (std::uint64_t seed = first; seed < end && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {0}; repeat it with PREJOIN_FIRST_SEED={0} PREJOIN_SEEDS=1", seed));
    EXPECT_NO_THROW(simulate(seed));
  }
}

}  // namespace prejoin
