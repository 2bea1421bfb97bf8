#pragma once
#include <memory>

#include "store/dynamodb/aws_options.h"
#include "store/stream.h"

namespace prejoin {

// DynamoDB Streams. Throws Error as dynamodb::Client does.
[[nodiscard]] std::unique_ptr<StreamSource> open_dynamodb_streams(const AwsOptions& options);

}  // namespace prejoin
