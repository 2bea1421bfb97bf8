#pragma once
#include <memory>
#include <optional>

#include "store/dynamodb/aws_options.h"
#include "store/dynamodb/brake_share.h"
#include "store/store.h"

namespace prejoin {

struct DynamoDbOptions {
  AwsOptions aws{};
  // Units a second for each table; infinity for unlimited, unset for a quarter of what the table can take.
  std::optional<double> max_rcu{};
  std::optional<double> max_wcu{};
  BrakeShare share{};
};

// Reads the AWS configuration, and throws Error for an unknown profile, no region or a bad endpoint.
// Credentials and the network wait for the first request.
[[nodiscard]] std::unique_ptr<Store> open_dynamodb(const DynamoDbOptions& options);

}  // namespace prejoin
