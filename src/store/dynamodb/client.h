#pragma once
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/job.h"
#include "store/dynamodb/aws_options.h"

namespace prejoin::dynamodb {

enum class Api { tables, streams };

// The service answered and said no, and retrying did not or would not help.
class ServiceError : public Error {
 public:
  ServiceError(const Error& error, std::string type) : Error(error), type_(std::move(type)) {}
  // "ExpiredIteratorException", "TrimmedDataAccessException", "ResourceNotFoundException" and so on.
  [[nodiscard]] const std::string& type() const { return type_; }

 private:
  std::string type_;
};

class Transport;

// Signed JSON calls to DynamoDB or DynamoDB Streams over pooled connections. Thread-safe.
class Client {
 public:
  // Throws Error for an unknown profile, no region or a bad endpoint, and for a Streams client that would go to AWS
  // while the tables are at a custom endpoint. Credentials and the network wait for the first call.
  Client(const AwsOptions& options, Api api);
  ~Client();

  // call("GetRecords", R"({"ShardIterator":"..."})", job) gives the reply's body, with the spare capacity that
  // simdjson::padded_string_view(body) needs. Retries what can be retried; throws ServiceError, or Error for the
  // network, the credentials and a stop request.
  std::string call(std::string_view operation, std::string body, const Job& job);

 private:
  std::unique_ptr<Transport> transport_;
};

}  // namespace prejoin::dynamodb
