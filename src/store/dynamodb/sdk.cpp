#include "store/dynamodb/sdk.h"

#include <aws/core/Aws.h>
#include <aws/core/client/DefaultRetryStrategy.h>

#include "store/dynamodb/crt.h"

namespace prejoin::dynamodb {

void start_sdk() {
  [[maybe_unused]] static const bool started = [] {
    // The runtime's own start is not thread-safe, so the SDK must find it done.
    static_cast<void>(crt_allocator());
    Aws::SDKOptions options;
    options.httpOptions.preservePathSeparators = true;  // an S3 key may hold "//"
    Aws::InitAPI(options);
    return true;
  }();
}

Aws::Client::ClientConfiguration sdk_configuration(const AwsConfig& config) {
  start_sdk();
  // Left to itself, the constructor asks the instance metadata service for a region.
  Aws::Client::ClientConfiguration settings(config.profile().name().c_str(), /*shouldDisableIMDS=*/true);
  const std::string region = config.region_if_any();
  settings.region = region.empty() ? "us-east-1" : region;
  settings.caFile = config.ca_file();
  settings.allowSystemProxy = true;
  settings.disableExpectHeader = true;
  settings.connectTimeoutMs = 5'000;
  settings.requestTimeoutMs = 30'000;  // with no bytes moving
  settings.useFIPS = config.enabled("use_fips_endpoint");
  settings.useDualStack = config.enabled("use_dualstack_endpoint");
  settings.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(/*maxRetries=*/4);
  settings.credentialProviderConfig.profile = config.profile().name();
  settings.credentialProviderConfig.region = settings.region;
  return settings;
}

}  // namespace prejoin::dynamodb
