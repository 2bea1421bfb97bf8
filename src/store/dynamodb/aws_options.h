#pragma once
#include <string>

namespace prejoin {

// What the user said about reaching AWS. Whatever is empty is found as the AWS CLI finds it.
struct AwsOptions {
  std::string profile{};
  std::string region{};
  std::string endpoint_url{};  // covers DynamoDB, Streams and S3
};

}  // namespace prejoin
