// What every live Store must do. It runs on the local and the simulated store, and on each server whose address is in
// the environment: tests/e2e/test_store_contract.py starts those.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <set>

#include "base/text.h"
#include "expr/parser.h"
#include "store/dynamodb/dynamodb_store.h"
#include "store/local/local_store.h"
#include "support/manual_clock.h"
#include "support/simulated_store.h"
#include "support/values.h"
#include "value/size.h"

namespace prejoin {
namespace {

using Status = WriteResult::Status;

std::string server_address(const std::string& server) {
  const char* address = std::getenv(("PREJOIN_" + upper_case(server) + "_URL").c_str());
  return address == nullptr ? "" : address;
}

std::vector<std::string> stores_under_contract() {
  std::vector<std::string> stores = {"local", "simulated"};
  for (const std::string server : {"dynalite", "moto"}) {
    if (!server_address(server).empty()) stores.push_back(server);
  }
  return stores;
}

Key contract_key(std::string_view partition, const Value& sort = Value::string("s")) {
  return Value::map({{"PK", Value::string(partition)}, {"SK", sort}});
}

Item plus(const Item& item, std::string_view name, ValueView value) {
  return with_value_at(item, Path::attribute(name), value);
}

Action set_to(std::string_view path, const std::string& json) { return Action::assign(parse_path(path), plain(json)); }

class StoreContract : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    constexpr double unlimited = std::numeric_limits<double>::infinity();
    if (GetParam() == "local") {
      store_ = open_local_store(":memory:");
    } else if (GetParam() == "simulated") {
      store_ = std::make_unique<SimulatedStore>(dice_, clock_);
    } else {
      store_ = open_dynamodb(
          {.aws = {.endpoint_url = server_address(GetParam())}, .max_rcu = unlimited, .max_wcu = unlimited});
    }
  }

  void create(Type sort = Type::string, std::vector<IndexSchema> indexes = {}) {
    static int tables = 0;
    const std::string name = fmt::format("contract-{}-{}", getpid(), ++tables);
    store_->create_table({.name = name, .key = {{{"PK", Type::string}}, {{"SK", sort}}}, .indexes = std::move(indexes)},
                         job_);
    table_ = store_->describe(name, job_);
  }

  void create_with_index(IndexSchema::Projects projects = IndexSchema::Projects::all,
                         std::vector<std::string> included = {}) {
    create(Type::string, {{.name = "byTeam",
                           .key = {{{"team", Type::string}}, {{"rank", Type::number}}},
                           .projects = projects,
                           .included = std::move(included)}});
  }

  [[nodiscard]] Write putting(const Item& item) const {
    return {.kind = Write::Kind::put, .key = table_.key.key_of(item), .item = item};
  }

  WriteResult write(const Write& one) { return store_->write(table_, std::span(&one, 1), job_).at(0); }

  void put(const std::vector<Item>& items) {
    std::vector<Write> writes;
    writes.reserve(items.size());
    for (const Item& item : items) writes.push_back(putting(item));
    for (const WriteResult& result : store_->write(table_, writes, job_)) {
      ASSERT_EQ(result.status, Status::written) << result.reason;
    }
  }

  std::multiset<Item> put_many(int count, std::size_t padding = 0) {
    std::vector<Item> items;
    items.reserve(count);
    for (int number = 0; number < count; ++number) {
      items.push_back(plus(contract_key(std::to_string(number)), "pad", Value::string(std::string(padding, 'x'))));
    }
    put(items);
    return {items.begin(), items.end()};
  }

  Item get(const Key& key) { return store_->get(table_, std::span(&key, 1), {.consistent = true}, job_).at(0); }

  Status update(const Key& key, std::vector<Action> actions, const std::string& condition = "") {
    return write({.key = key,
                  .condition = condition.empty() ? Expr() : parse_condition(condition),
                  .actions = std::move(actions)})
        .status;
  }

  std::vector<Item> query(const std::string& condition, Query request = {}) {
    request.key_conditions = parse_condition(condition).conjuncts();
    std::vector<Item> found;
    const auto collect = [&](std::size_t /*query*/, std::span<const ItemView> items) {
      for (const ItemView item : items) found.emplace_back(item);
      return true;
    };
    store_->query(table_, std::span(&request, 1), {}, collect, job_);
    return found;
  }

  std::string sort_keys(const std::string& condition) {
    std::string keys;
    for (const Item& item : query(condition)) keys += fmt::format("{} ", item["SK"].text());
    return keys;
  }

  std::multiset<Item> scan(const Scan& request = {}) {
    std::mutex mutex;
    std::multiset<Item> found;
    const auto collect = [&](const Page& page) {
      const std::scoped_lock lock(mutex);
      for (const ItemView item : page.items) found.emplace(item);
      return true;
    };
    store_->scan(table_, request, collect, job_);
    return found;
  }

  bool sorts_as_listed(Type type, const std::vector<Value>& ascending) {
    create(type);
    std::vector<Item> items;
    items.reserve(ascending.size());
    for (const Value& sort : ascending) items.push_back(contract_key("p", sort));
    for (const std::size_t at : dice_.order(items.size())) put({items[at]});
    return query("PK = 'p'") == items &&
           query("PK = 'p'", {.descending = true}) == std::vector(items.rbegin(), items.rend());
  }

  // A server that is known to be wrong must still be wrong, or its entry here is out of date.
  template <typename Check>
  void expect_unless_on(const std::set<std::string>& wrong_servers, Check passes) {
    const bool known_fault = wrong_servers.contains(GetParam());
    bool passed = false;
    const std::string error = error_of([&] { return passed = passes(); });
    EXPECT_EQ(passed, !known_fault) << (known_fault ? "the expected failure has gone" : error);
  }

  Dice dice_{1};
  ManualClock clock_;
  Job job_;
  std::unique_ptr<Store> store_;
  TableSchema table_;
};

TEST_P(StoreContract, DescribesWhatWasCreated) {
  create_with_index(IndexSchema::Projects::include, {"title"});
  EXPECT_EQ(table_.key, (KeySchema{{{"PK", Type::string}}, {{"SK", Type::string}}}));
  ASSERT_EQ(table_.indexes.size(), 1);
  EXPECT_EQ(table_.indexes[0].key, (KeySchema{{{"team", Type::string}}, {{"rank", Type::number}}}));
  EXPECT_EQ(table_.indexes[0].projects, IndexSchema::Projects::include);
  EXPECT_EQ(table_.indexes[0].included, std::vector<std::string>{"title"});
  EXPECT_TRUE(std::ranges::contains(store_->table_names(job_), table_.name));
}

TEST_P(StoreContract, NamesAMissingTable) {
  EXPECT_TRUE(mentions(error_of([&] { return store_->describe("no-such-table", job_); }), "no-such-table"));
}

TEST_P(StoreContract, KeepsEveryTypeThroughAnUpdateOfAnotherAttribute) {
  create();
  const Item item = parse_item_json(R"({"PK":{"S":"p"},"SK":{"S":"s"},"empty":{"S":""},"text":{"S":"é\u0000\"😀"},
    "wide":{"N":"12345678901234567890123456789012345678"},"odd":{"N":"9007199254740993"},"bytes":{"B":"AP8="},
    "no":{"BOOL":false},"nothing":{"NULL":true},"list":{"L":[{"N":"1"},{"M":{}},{"L":[]}]},"map":{"M":{"b":{"B":"AQID"}}},
    "texts":{"SS":["y","x"]},"numbers":{"NS":["2","10"]},"blobs":{"BS":["AQ==","AA=="]}})");
  put({item});
  EXPECT_EQ(update(contract_key("p"), {set_to("title", "'new'")}), Status::written);
  EXPECT_EQ(get(contract_key("p")), plus(item, "title", Value::string("new")));
}

TEST_P(StoreContract, GetsAnswerInOrderWithMissesAndRepeats) {
  create();
  put_many(120);
  std::vector<Key> keys;
  for (int number = 249; number >= 0; --number) keys.push_back(contract_key(std::to_string(number % 130)));
  const std::vector<Item> items = store_->get(table_, keys, {.projection = projection_of({"PK"})}, job_);
  ASSERT_EQ(items.size(), keys.size());
  for (std::size_t at = 0; at < keys.size(); ++at) {
    EXPECT_EQ(items[at]["PK"], (249 - at) % 130 < 120 ? keys[at]["PK"] : ValueView());
  }
  EXPECT_TRUE(store_->get(table_, {}, {}, job_).empty());
}

TEST_P(StoreContract, SortsTextByUtf8Bytes) {
  std::vector<Value> texts;
  for (const char* text : {"10", "9", "B", "a", "a#", "aa", "é", "～", "😀"}) texts.push_back(Value::string(text));
  EXPECT_TRUE(sorts_as_listed(Type::string, texts));
}

TEST_P(StoreContract, SortsNumbersByValue) {
  std::vector<Value> numbers;
  for (const char* number :
       {"-9e125", "-100", "-10.5", "-10", "-9",   "-1", "-0.11", "-0.1", "-1e-130", "0",   "1e-130",
        "0.01",   "0.1",  "0.11",  "1",   "1.01", "9",  "10",    "10.5", "100",     "101", "9e125"}) {
    numbers.push_back(Value::number(number));
  }
  EXPECT_TRUE(sorts_as_listed(Type::number, numbers));
}

TEST_P(StoreContract, SortsBinaryByUnsignedBytes) {
  std::vector<Value> blobs;
  for (const char* text : {"AA==", "AAA=", "AAE=", "AP8=", "AQ==", "fw==", "gA==", "/w==", "//8="}) {
    blobs.push_back(Value::binary(*from_base64(text)));
  }
  expect_unless_on({"moto"}, [&] { return sorts_as_listed(Type::binary, blobs); });
}

TEST_P(StoreContract, AnswersEachKeyCondition) {
  create();
  for (const char* sort : {"a", "b", "ba", "c"}) {
    put({contract_key("p", Value::string(sort)), contract_key("pb", Value::string(sort))});
  }
  EXPECT_EQ(sort_keys("PK = 'p' AND SK = 'b'"), "b ");
  EXPECT_EQ(sort_keys("PK = 'p' AND SK < 'b'"), "a ");
  EXPECT_EQ(sort_keys("PK = 'p' AND SK <= 'b'"), "a b ");
  EXPECT_EQ(sort_keys("PK = 'p' AND SK > 'b'"), "ba c ");
  EXPECT_EQ(sort_keys("PK = 'p' AND SK >= 'b'"), "b ba c ");
  EXPECT_EQ(sort_keys("PK = 'p' AND SK BETWEEN 'a' AND 'b'"), "a b ");
  EXPECT_EQ(sort_keys("PK = 'p' AND begins_with(SK, 'b')"), "b ba ");
  EXPECT_EQ(sort_keys("PK = 'nobody'"), "");
  EXPECT_NE(error_of([&] { return query("SK = 'a'"); }), "");
}

TEST_P(StoreContract, PagesALongQueryInOrderAndLetsTheSinkUseTheStore) {
  create(Type::number);
  std::vector<Item> items;
  items.reserve(30);
  for (int sort = 0; sort < 30; ++sort) {
    items.push_back(plus(contract_key("p", Value::integer(sort)), "pad", Value::string(std::string(100'000, 'x'))));
  }
  put(items);
  const std::vector<Query> queries(2, {.key_conditions = {parse_condition("PK = 'p'")}});
  std::vector<std::vector<Item>> found(2);
  const auto collect = [&](std::size_t query, std::span<const ItemView> page) {
    EXPECT_TRUE(get(contract_key("p", Value::integer(0))));
    for (const ItemView item : page) found[query].emplace_back(item);
    return true;
  };
  store_->query(table_, queries, {}, collect, job_);
  EXPECT_TRUE(found[0] == items && found[1] == items);
}

TEST_P(StoreContract, KeepsASparseIndexInStep) {
  create_with_index();
  const Item first = plain("{'PK':'1','SK':'s','team':'red','rank':10}");
  const Item second = plain("{'PK':'2','SK':'s','team':'red','rank':9}");
  put({first, second, plain("{'PK':'3','SK':'s','team':'red'}")});
  const Query on_index{.index = "byTeam"};
  EXPECT_EQ(query("team = 'red'", on_index), (std::vector{second, first}));
  EXPECT_EQ(query("team = 'red' AND rank > 9", on_index), std::vector{first});
  EXPECT_EQ(scan({.index = "byTeam"}), (std::multiset{first, second}));

  update(contract_key("1"), {set_to("team", "'blue'")});
  EXPECT_EQ(query("team = 'red'", on_index), std::vector{second});
  EXPECT_EQ(query("team = 'blue'", on_index).size(), 1);
  update(contract_key("1"), {Action::assign(parse_path("rank"), {})});
  write({.kind = Write::Kind::remove, .key = contract_key("2")});
  EXPECT_TRUE(scan({.index = "byTeam"}).empty());
}

TEST_P(StoreContract, AnIndexHoldsOnlyWhatItProjects) {
  create_with_index(IndexSchema::Projects::include, {"title"});
  const Item entry = plain("{'PK':'1','SK':'s','team':'red','rank':1,'title':'t'}");
  put({plus(entry, "body", Value::string("b"))});
  EXPECT_EQ(query("team = 'red'", {.index = "byTeam"}), std::vector{entry});
}

TEST_P(StoreContract, ShardsAreDisjointAndComplete) {
  create();
  const std::multiset<Item> items = put_many(60);
  EXPECT_EQ(scan(), items);
  std::multiset<Item> together;
  for (std::size_t shard = 0; shard < 3; ++shard) together.merge(scan({.shard = shard, .shards = 3}));
  EXPECT_EQ(together, items);
}

TEST_P(StoreContract, AScanResumesFromItsCursors) {
  create();
  const std::multiset<Item> items = put_many(40, 60'000);
  std::mutex mutex;
  std::multiset<Item> found;
  std::map<std::size_t, ScanCursor> cursors;
  const auto one_page = [&](const Page& page) {
    const std::scoped_lock lock(mutex);
    for (const ItemView item : page.items) found.emplace(item);
    cursors[page.cursor.segment] = page.cursor;
    return false;
  };
  store_->scan(table_, {}, one_page, job_);
  Scan rest;
  for (const auto& [segment, cursor] : cursors) rest.resume.push_back(cursor);
  found.merge(scan(rest));
  EXPECT_EQ(found.size(), items.size());
  EXPECT_TRUE(found == items);
}

TEST_P(StoreContract, AStopRequestEndsReadsAndHoldsBackWrites) {
  create();
  job_.request_stop();
  EXPECT_NE(error_of([&] { return scan(); }), "");
  EXPECT_EQ(write(putting(contract_key("p"))).status, Status::not_sent);
}

TEST_P(StoreContract, AnUpdateCreatesAnItemUnlessGuarded) {
  create();
  const WriteResult guarded = write({.key = contract_key("p"),
                                     .condition = parse_condition("attribute_exists(PK)"),
                                     .actions = {set_to("name", "'x'")}});
  EXPECT_EQ(guarded.status, Status::condition_failed);
  EXPECT_FALSE(guarded.current);
  EXPECT_FALSE(get(contract_key("p")));
  EXPECT_EQ(update(contract_key("p"), {set_to("name", "'x'")}, "name <> 'x'"), Status::written);
  EXPECT_EQ(get(contract_key("p")), plain("{'PK':'p','SK':'s','name':'x'}"));
}

TEST_P(StoreContract, AFailedGuardReturnsTheItemAndSparesItsNeighbours) {
  create();
  const Item taken = plain("{'PK':'1','SK':'s','name':'old'}");
  put({taken});
  std::vector<Write> writes = {putting(contract_key("1")), putting(contract_key("2"))};
  for (Write& each : writes) each.condition = parse_condition("attribute_not_exists(PK)");
  const std::vector<WriteResult> results = store_->write(table_, writes, job_);
  EXPECT_EQ(results[0].status, Status::condition_failed);
  EXPECT_EQ(results[0].current, taken);
  EXPECT_FALSE(results[0].maybe_landed);
  EXPECT_EQ(results[1].status, Status::written);
}

TEST_P(StoreContract, GuardsTellEmptyNullAndAbsentApartAndNumbersExactly) {
  create();
  put({plain("{'PK':'p','SK':'s','empty':'','nothing':null,'big':9007199254740993}")});
  const auto passes = [&](const std::string& condition) {
    return update(contract_key("p"), {set_to("seen", "true")}, condition) == Status::written;
  };
  EXPECT_TRUE(passes("empty = '' AND attribute_exists(nothing) AND attribute_not_exists(absent)"));
  EXPECT_TRUE(passes("nothing = null AND big = 9007199254740993"));
  expect_unless_on({"moto"}, [&] { return !passes("absent = null"); });
  EXPECT_FALSE(passes("nothing = ''"));
  EXPECT_FALSE(passes("big = 9007199254740992"));
  EXPECT_FALSE(passes("big = '9007199254740993'"));
}

TEST_P(StoreContract, GuardsCompareWholeMapsAndLists) {
  create();
  put({plain("{'PK':'p','SK':'s','map':{'a':1,'b':2},'list':[1,2]}")});
  EXPECT_EQ(update(contract_key("p"), {set_to("seen", "1")}, "list = [2, 1]"), Status::condition_failed);
  expect_unless_on({"dynalite"}, [&] {
    return update(contract_key("p"), {set_to("seen", "1")}, "map = {'b': 2, 'a': 1} AND list = [1, 2]") ==
           Status::written;
  });
}

TEST_P(StoreContract, UpdatesNestedPathsAndAwkwardNames) {
  create();
  put({plain("{'PK':'p','SK':'s','status':{'name':'a'},'lines':[{'n':1},{'n':2}],'nick':'n','count':1}")});
  const Action increment{.kind = Action::Kind::add, .path = parse_path("count"), .value = Expr::of(plain("2"))};
  EXPECT_EQ(update(contract_key("p"), {set_to("status.name", "'b'"), set_to("lines[1].n", "3"), set_to("a-b", "1"),
                                       set_to("a_b", "2"), set_to("`x.y`", "3"), increment}),
            Status::written);
  EXPECT_EQ(update(contract_key("p"), {Action::assign(parse_path("nick"), {})}, "attribute_exists(PK)"),
            Status::written);
  EXPECT_EQ(get(contract_key("p")), plain("{'PK':'p','SK':'s','status':{'name':'b'},'lines':[{'n':1},{'n':3}],"
                                          "'count':3,'a-b':1,'a_b':2,'x.y':3}"));
}

TEST_P(StoreContract, RefusesWhatDynamoDbWouldNeverTake) {
  create_with_index();
  const Item item = plain("{'PK':'p','SK':'s','team':'red','rank':1}");
  put({item});
  const auto refuses = [&](const Action& action) {
    const bool refused = update(contract_key("p"), {action}) == Status::refused && get(contract_key("p")) == item;
    put({item});
    return refused;
  };
  EXPECT_TRUE(refuses(set_to("SK", "'other'")));
  EXPECT_TRUE(refuses(set_to("missing.child", "1")));
  EXPECT_TRUE(refuses(Action::assign(parse_path("pad"), Value::string(std::string(max_item_bytes, 'x')))));
  expect_unless_on({"moto"}, [&] { return refuses(set_to("team", "null")); });
  expect_unless_on({"moto"}, [&] { return refuses(set_to("rank", "'text'")); });
  expect_unless_on({"dynalite", "moto"}, [&] { return refuses(set_to("team", "''")); });
}

TEST_P(StoreContract, ATransactionIsAllOrNothing) {
  create();
  put({plain("{'PK':'source','SK':'s','name':'new'}")});
  const auto copy_if_source_is = [&](const std::string& name) {
    const Write check{.kind = Write::Kind::check,
                      .key = contract_key("source"),
                      .condition = Expr::holds(parse_path("name"), Value::string(name))};
    return store_->transact(std::vector<TableWrite>{{&table_, putting(contract_key("copy"))}, {&table_, check}}, job_);
  };
  expect_unless_on({"dynalite"}, [&] {
    const std::vector<WriteResult> cancelled = copy_if_source_is("old");
    EXPECT_EQ(cancelled[0].status, Status::not_sent);
    EXPECT_EQ(cancelled[1].status, Status::condition_failed);
    EXPECT_EQ(cancelled[1].current["name"], Value::string("new"));
    EXPECT_FALSE(get(contract_key("copy")));
    return copy_if_source_is("new")[0].status == Status::written && get(contract_key("copy"));
  });
}

TEST_P(StoreContract, CountsCapacityUnits) {
  create();
  const Item item = plus(contract_key("p"), "pad", Value::string(std::string(4500, 'x')));
  put({item});
  get(contract_key("p"));
  EXPECT_EQ(store_->usage().writes, 1);
  EXPECT_EQ(store_->usage().gets, 1);
  expect_unless_on({"moto"}, [&] { return store_->usage().write_units == 5 && store_->usage().read_units == 2; });
}

INSTANTIATE_TEST_SUITE_P(Stores, StoreContract, testing::ValuesIn(stores_under_contract()),
                         [](const auto& store) { return store.param; });

}  // namespace
}  // namespace prejoin
