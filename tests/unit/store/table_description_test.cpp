#include "store/table_description.h"

#include "base/file.h"
#include "support/sample_data.h"
#include "support/values.h"

namespace prejoin {
namespace {

TableSchema described(const std::string& more) {
  return table_from_description(plain(R"({'Table':{'TableName':'blog',
    'KeySchema':[{'AttributeName':'PK','KeyType':'HASH'},{'AttributeName':'n','KeyType':'RANGE'}],
    'AttributeDefinitions':[{'AttributeName':'PK','AttributeType':'S'},{'AttributeName':'n','AttributeType':'N'}])" +
                                      more + "}}"));
}

TEST(TableDescription, ThroughputIsProvisionedOrWarmUnderItsCeiling) {
  const std::string warm = ",'WarmThroughput':{'ReadUnitsPerSecond':12000,'WriteUnitsPerSecond':4000}";
  const TableSchema provisioned =
      described(warm + ",'ProvisionedThroughput':{'ReadCapacityUnits':8,'WriteCapacityUnits':4}");
  EXPECT_FALSE(provisioned.on_demand);
  EXPECT_EQ(provisioned.throughput.read, 8);

  const TableSchema capped = described(warm + R"(,'BillingModeSummary':{'BillingMode':'PAY_PER_REQUEST'},
    'OnDemandThroughput':{'MaxReadRequestUnits':-1,'MaxWriteRequestUnits':100})");
  EXPECT_EQ(capped.throughput.read, 12000);
  EXPECT_EQ(capped.throughput.write, 100);

  const TableSchema silent =
      described(",'BillingModeSummary':null,'ProvisionedThroughput':{'ReadCapacityUnits':0,'WriteCapacityUnits':0}");
  EXPECT_TRUE(silent.on_demand);
  EXPECT_EQ(silent.throughput.write, 0);
}

TEST(TableDescription, AStreamThatWasTurnedOffIsNoStream) {
  EXPECT_EQ(described(",'LatestStreamArn':'old'").stream_arn, "");
  EXPECT_EQ(described(",'LatestStreamArn':'new','StreamSpecification':{'StreamEnabled':true}").stream_arn, "new");
}

TEST(TableDescription, GivesTheAccountAndTheReplicas) {
  const TableSchema table = described(
      ",'TableArn':'arn:aws:dynamodb:eu-west-1:111122223333:table/blog','Replicas':[{'RegionName':'us-west-2'}]");
  EXPECT_EQ(table.account(), "111122223333");
  EXPECT_EQ(table.replica_regions, std::vector<std::string>{"us-west-2"});
  EXPECT_EQ(described("").account(), "");
}

TEST(TableDescription, ACreateRequestReadsBackAsTheSameTable) {
  TableSchema table = described(",'ProvisionedThroughput':{'ReadCapacityUnits':8,'WriteCapacityUnits':4}");
  table.stream_view = "NEW_AND_OLD_IMAGES";
  table.indexes = {{.name = "wide",
                    .key = {{{"a", Type::string}, {"b", Type::binary}}, {{"n", Type::number}, {"c", Type::string}}},
                    .projects = IndexSchema::Projects::include,
                    .included = {"title"}},
                   {.name = "local", .global = false, .key = {table.key.partition, {{"c", Type::string}}}}};
  const TableSchema again = parse_table_description(create_table_json(table));
  EXPECT_EQ(again.key, table.key);
  ASSERT_EQ(again.indexes.size(), 2);
  EXPECT_EQ(again.indexes[0].key, table.indexes[0].key);
  EXPECT_EQ(again.indexes[0].throughput.write, 4);
  EXPECT_EQ(create_table_json(again), create_table_json(table));
}

TEST(TableDescription, RefusesOtherJson) {
  EXPECT_TRUE(mentions(error_of([] { return parse_table_description("{}"); }), "no TableName"));
  EXPECT_TRUE(mentions(error_of([] { return parse_table_description(R"({"TableName":"t"})"); }), "no usable key"));
}

TEST(TableDescription, ReadsWhatTheAwsCliPrints) {
  if (samples_folder().empty()) GTEST_SKIP() << "PREJOIN_SAMPLES is not set";
  const TableSchema table =
      parse_table_description(read_file(samples_folder() + "/cli-outputs/awscli-describe-table-1.json", 1 << 20));
  EXPECT_EQ(table.name, "MusicCollection");
  EXPECT_EQ(table.key.names(), (std::vector<std::string>{"Artist", "SongTitle"}));
}

}  // namespace
}  // namespace prejoin
