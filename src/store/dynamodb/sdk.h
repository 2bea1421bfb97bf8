#pragma once
#include <aws/core/auth/AWSCredentials.h>
#include <aws/core/client/ClientConfiguration.h>

#include "store/dynamodb/credentials.h"

// The AWS SDK, for S3 and some sources of credentials. Slow to compile: include it from .cpp files only.
namespace prejoin::dynamodb {

// Once, however often it is called. The SDK is never shut down.
void start_sdk();

// Starts the SDK, and gives its clients our profile, region, certificates and proxy.
[[nodiscard]] Aws::Client::ClientConfiguration sdk_configuration(const AwsConfig& config);

[[nodiscard]] inline Aws::Auth::AWSCredentials sdk_keys(const Credentials& credentials) {
  return {credentials.key_id, credentials.secret, credentials.token};
}

}  // namespace prejoin::dynamodb
