#pragma once
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "store/dynamodb/credentials.h"
#include "store/dynamodb/http_pool.h"

namespace prejoin::dynamodb {

// Signature Version 4 for the one shape of request that DynamoDB takes. The runtime's signer derives the day's key
// again for every request, which was a fifth of the processor time of a large apply. For one thread at a time.
class Signer {
 public:
  // The endpoint must outlive it.
  Signer(const Endpoint& endpoint, std::string region);
  ~Signer();

  // The body must outlive the request.
  [[nodiscard]] OutgoingRequest request(std::string_view target, std::string_view body,
                                        const std::shared_ptr<const Credentials>& credentials,
                                        std::int64_t epoch_second);

 private:
  class Hashes;
  void prepare(const std::shared_ptr<const Credentials>& credentials, std::int64_t epoch_second);

  const Endpoint* endpoint_;
  std::string region_;
  std::string canonical_path_;
  std::unique_ptr<Hashes> hashes_;

  // What stays the same while the credentials and the second do.
  std::shared_ptr<const Credentials> credentials_;
  std::int64_t second_ = 0;
  std::string timestamp_;
  std::string_view signed_headers_;
  std::string canonical_start_;
  std::string string_to_sign_start_;
  std::string authorization_start_;

  std::string text_;
};

}  // namespace prejoin::dynamodb
