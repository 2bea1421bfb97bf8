#include "base/error.h"
#include "store/dynamodb/s3.h"

// Takes the place of the S3 client, so that the targets have no way to the network and need none of its libraries.
namespace prejoin {

class S3::Session {};

S3::S3(AwsOptions /*options*/) {}  // NOLINT(performance-unnecessary-value-param): the header's signature
S3::~S3() = default;

std::vector<S3Object> S3::list(const std::string& /*url_prefix*/, const Job& /*job*/) { return {}; }

std::size_t S3::read_at(const std::string& url, std::uint64_t /*offset*/, char* /*buffer*/, std::size_t /*size*/,
                        const Job& /*job*/) {
  throw Error(ErrorCode::not_found, url + " is out of reach.", "");
}

}  // namespace prejoin
