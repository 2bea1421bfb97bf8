#include "store/dynamodb/dynamodb_stream.h"

#include <future>

#include "store/dynamodb/client.h"
#include "store/dynamodb/stream_records.h"
#include "value/json.h"

namespace prejoin {
namespace {

class DynamoDbStream final : public Stream {
 public:
  DynamoDbStream(dynamodb::Client& client, std::string arn, Projection projection)
      : client_(&client), arn_(std::move(arn)), projection_(std::move(projection)) {}

  std::vector<Shard> shards(const Job& job) override {
    std::vector<Shard> shards;
    std::string last;
    do {
      const Value reply =
          parse_plain_json(call("DescribeStream", {{"StreamArn", arn_}, {"ExclusiveStartShardId", last}}, job));
      for (const ValueView shard : reply["StreamDescription"]["Shards"].elements()) {
        shards.push_back({std::string(shard["ShardId"].text()), std::string(shard["ParentShardId"].text())});
      }
      last = reply["StreamDescription"]["LastEvaluatedShardId"].text();
    } while (!last.empty());
    return shards;
  }

  std::vector<ShardPage> read(std::span<ShardPosition> positions, const Job& job) override {
    std::vector<std::future<ShardPage>> reads;
    for (ShardPosition& position : positions) {
      reads.push_back(std::async(reads.empty() ? std::launch::deferred : std::launch::async,
                                 [this, &position, &job] { return read_shard(position, job); }));
    }
    std::vector<ShardPage> pages;
    pages.reserve(reads.size());
    for (std::future<ShardPage>& page : reads) pages.push_back(page.get());
    return pages;
  }

  [[nodiscard]] Seconds retention() const override { return 24 * 3600; }

 private:
  // Empty parameters are left out.
  std::string call(std::string_view operation,
                   std::initializer_list<std::pair<std::string_view, std::string_view>> parameters, const Job& job) {
    std::string body;
    JsonWriter json(body);
    json.begin_object();
    for (const auto& [name, value] : parameters) {
      if (!value.empty()) json.field(name, value);
    }
    json.end_object();
    return client_->call(operation, std::move(body), job);
  }

  std::string iterator_at(const ShardPosition& position, const Job& job) {
    const Value reply =
        parse_plain_json(call("GetShardIterator",
                              {{"StreamArn", arn_},
                               {"ShardId", position.shard},
                               {"ShardIteratorType", position.after.empty() ? "TRIM_HORIZON" : "AFTER_SEQUENCE_NUMBER"},
                               {"SequenceNumber", position.after}},
                              job));
    return std::string(reply["ShardIterator"].text());
  }

  ShardPage read_shard(ShardPosition& position, const Job& job) {
    const bool fresh = position.iterator.empty();
    try {
      if (fresh) position.iterator = iterator_at(position, job);
      if (position.iterator.empty()) return {.state = ShardPage::State::finished};
      dynamodb::RecordBatch batch =
          dynamodb::parse_records(call("GetRecords", {{"ShardIterator", position.iterator}}, job), projection_);
      position.iterator = std::move(batch.next_iterator);
      if (!batch.records.empty()) position.after = batch.records.back().sequence;
      return {position.iterator.empty() ? ShardPage::State::finished : ShardPage::State::open,
              std::move(batch.records)};
    } catch (const dynamodb::ServiceError& error) {
      const bool trimmed = error.type() == "TrimmedDataAccessException";
      position.iterator.clear();
      if (!fresh && error.type() == "ExpiredIteratorException") return read_shard(position, job);
      // A first run asks for the oldest record, which may age out before it is fetched.
      if (trimmed && fresh && position.after.empty()) return {};
      if (trimmed || error.type() == "ResourceNotFoundException") return {.state = ShardPage::State::trimmed};
      throw;
    }
  }

  dynamodb::Client* client_;
  std::string arn_;
  Projection projection_;
};

class DynamoDbStreams final : public StreamSource {
 public:
  explicit DynamoDbStreams(const AwsOptions& options) : client_(options, dynamodb::Api::streams) {}

  std::unique_ptr<Stream> open_stream(const TableSchema& table, const Projection& projection) override {
    return std::make_unique<DynamoDbStream>(client_, table.stream_arn, projection);
  }

 private:
  dynamodb::Client client_;
};

}  // namespace

std::unique_ptr<StreamSource> open_dynamodb_streams(const AwsOptions& options) {
  return std::make_unique<DynamoDbStreams>(options);
}

}  // namespace prejoin
