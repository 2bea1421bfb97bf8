#include "store/dynamodb/dynamodb_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "store/dynamodb/reads.h"
#include "store/dynamodb/writes.h"
#include "store/table_description.h"
#include "value/json.h"

namespace prejoin {
namespace dynamodb {
namespace {

constexpr Seconds longest_table_creation = 900;

Call call_about_table(std::string_view operation, const std::string& table, std::size_t tag = 0) {
  Call call{.operation = operation, .body = "", .table = table, .tag = tag};
  JsonWriter(call.body).begin_object().field("TableName", table).end_object();
  return call;
}

Value plain_reply(const Answer& answer) {
  try {
    return parse_plain_json(answer.reply.body);
  } catch (const Error&) {
    throw unexpected_reply(answer.call, "it is not JSON.");
  }
}

bool table_is_ready(ValueView table) {
  for (const ValueView index : table["GlobalSecondaryIndexes"].elements()) {
    if (index["IndexStatus"].text() == "CREATING") return false;
  }
  return table["TableStatus"].text() == "ACTIVE";
}

class DynamoDbStore : public Store {
 public:
  explicit DynamoDbStore(const DynamoDbOptions& options) : session_(options) {}

  [[nodiscard]] Target target() const override {
    return {Target::Kind::dynamodb, session_.transport().custom_endpoint(), session_.transport().region()};
  }
  [[nodiscard]] Usage usage() const override { return session_.usage(); }

  std::vector<std::string> table_names(const Job& job) override {
    std::vector<std::string> names;
    std::string last;
    do {
      Call call{.operation = "ListTables", .body = ""};
      JsonWriter json(call.body);
      json.begin_object();
      if (!last.empty()) json.field("ExclusiveStartTableName", last);
      json.end_object();
      const Value reply = ask(std::move(call), job);
      for (const ValueView name : reply["TableNames"].elements()) names.emplace_back(name.text());
      last = reply["LastEvaluatedTableName"].text();
    } while (!last.empty());
    return names;
  }

  TableSchema describe(const std::string& name, const Job& job) override {
    enum Part : std::size_t { description, time_to_live };
    Pipeline pipeline(session_.transport(), job);
    pipeline.submit(call_about_table("DescribeTable", name, description));
    pipeline.submit(call_about_table("DescribeTimeToLive", name, time_to_live));
    std::array<Value, 2> replies;
    std::optional<ServiceError> ttl_error;
    while (const Answer* answer = pipeline.next()) {
      const std::optional<Refusal>& refusal = answer->refusal;
      if (!refusal) {
        replies.at(answer->call.tag) = plain_reply(*answer);
      } else if (answer->call.tag == description) {
        // A name that is too short, or has odd letters, is as missing as any other.
        if (refusal->type() == "ResourceNotFoundException" || refusal->invalid_request())
          throw missing_table(name, job);
        throw pipeline.error_of(*answer);
      } else if (!refusal->unknown_operation()) {
        ttl_error = pipeline.error_of(*answer);
      }
    }
    // Without it, a repair could make an item expire.
    if (ttl_error) throw ServiceError(*ttl_error);
    TableSchema table = table_from_description(replies[description]);
    const ValueView ttl = replies[time_to_live]["TimeToLiveDescription"];
    if (ttl["TimeToLiveStatus"].text() != "DISABLED") table.ttl_attribute = ttl["AttributeName"].text();
    return table;
  }

  void scan(const TableSchema& table, const Scan& request, const PageSink& sink, const Job& job) override {
    scan_table(session_, table, request, sink, job);
  }
  void query(const TableSchema& table, std::span<const Query> queries, const ReadOptions& options,
             const QuerySink& sink, const Job& job) override {
    run_queries(session_, table, queries, options, sink, job);
  }
  std::vector<Item> get(const TableSchema& table, std::span<const Key> keys, const ReadOptions& options,
                        const Job& job) override {
    return get_items(session_, table, keys, options, job);
  }
  std::vector<WriteResult> write(const TableSchema& table, std::span<const Write> writes, const Job& job) override {
    return write_items(session_, table, writes, job);
  }
  std::vector<WriteResult> transact(std::span<const TableWrite> writes, const Job& job) override {
    return write_transaction(session_, writes, job);
  }

  void create_table(const TableSchema& table, const Job& job) override {
    Pipeline pipeline(session_.transport(), job);
    pipeline.submit({.operation = "CreateTable", .body = create_table_json(table), .table = table.name});
    if (const Answer* answer = pipeline.next(); answer->refusal) {
      if (answer->refusal->type() != "ResourceInUseException") throw pipeline.error_of(*answer);
      if (!answer->call.maybe_landed) {
        throw Error(ErrorCode::refused,
                    fmt::format("The table {} already exists {}.", table.name, session_.transport().place()),
                    "Use it as it is, or choose another name.");
      }
    }
    await_table(table.name, job);
    if (table.ttl_attribute.empty()) return;
    Call call{.operation = "UpdateTimeToLive", .body = "", .table = table.name};
    JsonWriter json(call.body);
    json.begin_object().field("TableName", table.name).key("TimeToLiveSpecification").begin_object();
    json.field("Enabled", true).field("AttributeName", table.ttl_attribute).end_object().end_object();
    ask(std::move(call), job);
  }

  std::optional<bool> point_in_time_recovery(const TableSchema& table, const Job& job) override {
    Pipeline pipeline(session_.transport(), job);
    pipeline.submit(call_about_table("DescribeContinuousBackups", table.name));
    const Answer* answer = pipeline.next();
    if (answer->refusal) return std::nullopt;
    const Value reply = plain_reply(*answer);
    const ValueView recovery = reply["ContinuousBackupsDescription"]["PointInTimeRecoveryDescription"];
    if (!recovery["PointInTimeRecoveryStatus"]) return std::nullopt;
    return recovery["PointInTimeRecoveryStatus"].text() == "ENABLED";
  }

 private:
  Value ask(Call call, const Job& job) {
    Pipeline pipeline(session_.transport(), job);
    pipeline.submit(std::move(call));
    return plain_reply(*pipeline.next_success());
  }

  Error missing_table(const std::string& name, const Job& job) {
    std::string hint;
    try {
      const std::string nearest = nearest_name(name, table_names(job));
      hint = nearest.empty() ? "There are no tables there at all. " : fmt::format("Did you mean {}? ", nearest);
    } catch (const ServiceError&) {
      hint.clear();  // listing tables takes a permission of its own
    }
    return {ErrorCode::not_found, fmt::format("There is no table named {} {}.", name, session_.transport().place()),
            hint + "Check --region and --profile."};
  }

  void await_table(const std::string& name, const Job& job) {
    const Seconds start = job.clock().now();
    for (Seconds pause = 0.02; job.clock().now() - start < longest_table_creation; pause = std::min(2 * pause, 2.0)) {
      try {
        if (table_is_ready(ask(call_about_table("DescribeTable", name), job)["Table"])) return;
      } catch (const ServiceError& error) {
        // Descriptions are eventually consistent.
        if (error.code() != ErrorCode::not_found) throw;
      }
      job.sleep(pause);
    }
    throw Error(ErrorCode::unavailable, fmt::format("The new table {} is still not ready.", name),
                "Rerun the command once `aws dynamodb describe-table` shows it ACTIVE.");
  }

  Session session_;
};

}  // namespace
}  // namespace dynamodb

std::unique_ptr<Store> open_dynamodb(const DynamoDbOptions& options) {
  return std::make_unique<dynamodb::DynamoDbStore>(options);
}

}  // namespace prejoin
