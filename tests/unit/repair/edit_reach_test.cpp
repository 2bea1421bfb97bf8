// What an edit reaches, where the plan's own changes or the application's alter that.
#include "support/world.h"

namespace prejoin {
namespace {

const std::string markers = R"(
entities:
  user: {table: t, match: {PK: "U#${userId}"}}
  marker: {table: t, match: {PK: "E#${email}", SK: "-"}}
rules:
  email: {holder: marker, source: user, join: {email: email}, source_where: "active = 1", create: true, orphans: delete)";

TEST(EditReach, ASourceThatThePlanHasJustChangedStillCounts) {
  World world(blog_entities + std::string(R"(
  reports: {holder: user, source: user, join: {userId: boss}, copy: {reports: count()}}
  peers: {holder: user, source: user, join: {boss: userId}, copy: {peers: reports}})"),
              {"{'PK':'U#1','boss':'3'}", "{'PK':'U#2','boss':'3'}"});
  Plan plan = world.plan("INSERT INTO user VALUE {'userId': '3', 'SK': '-', 'boss': '1'}");
  EXPECT_TRUE(world.apply(plan).complete());
  EXPECT_EQ(world.item("U#3"), plain("{'boss':'1','reports':2,'peers':1}"));
  EXPECT_EQ(world.audit(), Lines{});
}

TEST(EditReach, AnEditOfAUniqueSourceRestsOnAllThatGivesItsKey) {
  World world(markers + ", unique: true}", {"{'PK':'U#1','email':'a','active':0}"});
  Plan plan = world.plan("UPDATE user SET active = 1 WHERE userId = '1'");
  world.put("{'PK':'U#1','email':'b','active':0}");
  EXPECT_EQ(world.apply(plan).writes, 0U);
  EXPECT_FALSE(world.item("E#a"));
}

TEST(EditReach, TheClosingCheckFollowsAReferenceThatTheSourceTookAfterThePlanning) {
  World world(markers + "}", {"{'PK':'U#1','email':'a','active':0}"});
  Plan plan = world.plan("UPDATE user REMOVE email WHERE userId = '1'");
  world.put("{'PK':'U#1','email':'a','active':1}");
  world.put("{'PK':'E#a'}");
  EXPECT_EQ(world.apply(plan).unplanned_count, 1U);
}

TEST(EditReach, AnOrphanThatGainsAnAttributeOfItsSiblingsJustBeforeItsDeleteStays) {
  World world(markers + "}", {"{'PK':'U#1','email':'a','active':1}", "{'PK':'E#a','at':1}", "{'PK':'E#b'}"});
  Plan plan = world.plan();
  // Once the journal says that it is on its way.
  world.store.between_operations = [&] {
    if (plan.states().contains(State::sending) && world.item("E#b")) world.put("{'PK':'E#b','at':2}");
  };
  EXPECT_EQ(world.apply(plan).writes, 0U);
  EXPECT_EQ(world.item("E#b"), plain("{'at':2}"));
}

}  // namespace
}  // namespace prejoin
