#include "store/dynamodb/client.h"

#include "store/dynamodb/pipeline.h"

namespace prejoin::dynamodb {

Client::Client(const AwsOptions& options, Api api) : transport_(std::make_unique<Transport>(options, api)) {}
Client::~Client() = default;

std::string Client::call(std::string_view operation, std::string body, const Job& job) {
  Pipeline pipeline(*transport_, job);
  pipeline.submit({.operation = operation, .body = std::move(body)});
  return std::move(pipeline.next_success()->reply.body);
}

}  // namespace prejoin::dynamodb
