#include "support/world.h"

namespace prejoin {
namespace {

// A statement's move, on a table that has no transactions.
class MoveInSteps : public testing::Test {
 protected:
  MoveInSteps() { world_.store.takes_transactions = false; }

  // Runs once, as soon as the old and the new key are taken or free as given.
  void when_keys_are(bool old_taken, bool new_taken, const std::function<void()>& act) {
    world_.store.between_operations = [=, this, done = false]() mutable {
      if (done || bool(world_.item("U#1")) != old_taken || bool(world_.item("U#2")) != new_taken) return;
      done = true;
      act();
    };
  }

  World world_{blog_entities + std::string("  shout: {holder: post, copy: {loud: upper(title)}}"),
               {"{'PK':'U#1','name':'A'}"}};
  Plan plan_ = world_.plan("UPDATE user SET userId = '2' WHERE userId = '1'");
};

TEST_F(MoveInSteps, KeepsTheMovedItemIfItsOldKeyIsTakenAgainWhileAReplyIsLost) {
  when_keys_are(true, true, [&] {
    world_.store.faults.lost_reply = 0.99;
    world_.store.on_lost_reply = [&](const Key&) {
      if (world_.item("U#1")) return;
      world_.put("{'PK':'U#1','name':'another'}");
      world_.store.faults.lost_reply = 0;
    };
  });
  EXPECT_FALSE(world_.apply(plan_).complete());
  EXPECT_EQ(plan_.states(), (std::map<State, std::uint64_t>{{State::unknown, 1}}));
  EXPECT_EQ(world_.item("U#1"), plain("{'name':'another'}"));
  EXPECT_EQ(world_.item("U#2"), plain("{'name':'A'}"));
}

TEST_F(MoveInSteps, IsUnknownIfSomeoneElseDeletesTheItemMeanwhile) {
  when_keys_are(true, true, [&] { world_.store.erase("t", World::key("U#1")); });
  EXPECT_FALSE(world_.apply(plan_).complete());
  EXPECT_EQ(plan_.states(), (std::map<State, std::uint64_t>{{State::unknown, 1}}));
  EXPECT_EQ(world_.item("U#2"), plain("{'name':'A'}"));
}

TEST_F(MoveInSteps, ThatWasCutInHalfIsUndone) {
  when_keys_are(true, true, [] { throw ProcessDied(); });
  EXPECT_THROW(world_.apply(plan_), ProcessDied);
  EXPECT_TRUE(world_.undo(plan_).complete());
  EXPECT_EQ(world_.item("U#1"), plain("{'name':'A'}"));
  EXPECT_FALSE(world_.item("U#2"));
}

TEST(AtomicMove, ToAKeyThatASourceHasTakenIsSkipped) {
  World world(
      blog_entities + std::string("  author: {holder: post, source: user, join: {by: userId}, copy: {who: name}}"),
      {"{'PK':'U#1','name':'A'}", "{'PK':'P#1','by':'1','who':'A'}"});
  Plan plan = world.plan("UPDATE user SET userId = '2' WHERE userId = '1'; UPDATE post SET by = '2' WHERE by = '1'");
  world.put("{'PK':'U#2','name':'A'}");
  EXPECT_EQ(world.apply(plan, {.atomic = true}).writes, 0U);
  EXPECT_EQ(plan.states(), (std::map<State, std::uint64_t>{{State::skipped, 2}}));
}

}  // namespace
}  // namespace prejoin
