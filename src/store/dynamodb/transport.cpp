#include "store/dynamodb/transport.h"

#include <aws/auth/credentials.h>
#include <aws/auth/signable.h>
#include <aws/auth/signing.h>
#include <aws/auth/signing_result.h>
#include <aws/http/request_response.h>
#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "store/dynamodb/crt.h"

namespace prejoin::dynamodb {
namespace {

// The service tolerates at least five minutes.
constexpr Seconds notable_clock_skew = 120;

// Not the job's clock: signatures are checked against real time.
Seconds wall_time() {
  return std::chrono::duration<Seconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

bool sign_request(aws_http_message* request, const Credentials& credentials, std::string_view region, Seconds time) {
  const CrtPointer<aws_credentials, aws_credentials_release> keys(
      aws_credentials_new(crt_allocator(), cursor_of(credentials.key_id), cursor_of(credentials.secret),
                          cursor_of(credentials.token), UINT64_MAX));
  aws_signing_config_aws config{.config_type = AWS_SIGNING_CONFIG_AWS,
                                .algorithm = AWS_SIGNING_ALGORITHM_V4,
                                .signature_type = AWS_ST_HTTP_REQUEST_HEADERS,
                                .region = cursor_of(region),
                                .service = cursor_of("dynamodb"),
                                .flags = {.use_double_uri_encode = 1, .should_normalize_uri_path = 1},
                                .credentials = keys.get()};
  aws_date_time_init_epoch_secs(&config.date, time);
  const CrtPointer<aws_signable, aws_signable_destroy> signable(
      aws_signable_new_http_request(crt_allocator(), request));
  // Given the credentials themselves, the runtime calls back before it returns.
  const auto apply = [](aws_signing_result* result, int /*error*/, void* message) {
    if (result == nullptr) return;
    aws_apply_signing_result_to_http_request(static_cast<aws_http_message*>(message), crt_allocator(), result);
  };
  aws_sign_request_aws(crt_allocator(), signable.get(), reinterpret_cast<aws_signing_config_base*>(&config), apply,
                       request);
  return aws_http_headers_has(aws_http_message_get_headers(request), cursor_of("Authorization"));
}

}  // namespace

Transport::Transport(const AwsOptions& options, Api api)
    : config_(options),
      region_(config_.region()),
      endpoint_(resolve_endpoint(config_, api)),
      custom_endpoint_(config_.custom_endpoint(service_name(api)).empty() ? "" : endpoint_.url()),
      target_prefix_(api == Api::streams ? "DynamoDBStreams_20120810." : "DynamoDB_20120810."),
      credentials_(options) {}

HttpPool& Transport::pool() {
  const std::scoped_lock lock(pool_mutex_);
  if (!pool_) {
    HttpRoute route{endpoint_, proxy_for(endpoint_)};
    if (endpoint_.tls || (route.proxy && route.proxy->tls)) route.ca_file = config_.ca_file();
    pool_ = std::make_unique<HttpPool>(route);
  }
  return *pool_;
}

OutgoingRequest Transport::signed_request(std::string_view operation, std::string_view body,
                                          const Credentials& credentials) const {
  OutgoingRequest request("POST", endpoint_, endpoint_.path, body);
  request.add_header("Content-Type", "application/x-amz-json-1.0");
  request.add_header("X-Amz-Target", target_prefix_ + std::string(operation));
  if (!sign_request(request.message(), credentials, region_, wall_time() + clock_skew_)) {
    throw Error(ErrorCode::access_denied,
                fmt::format("A request could not be signed with the credentials from {}.", credentials.origin),
                "Check them with `aws sts get-caller-identity`.");
  }
  request.add_header("User-Agent", "prejoin/" PREJOIN_VERSION);
  return request;
}

bool Transport::adopt_server_time(std::string_view date) {
  aws_date_time server_time;
  const aws_byte_cursor text = cursor_of(date);
  if (aws_date_time_init_from_str_cursor(&server_time, &text, AWS_DATE_FORMAT_RFC822) != AWS_OP_SUCCESS) return false;
  const Seconds skew = aws_date_time_as_epoch_secs(&server_time) - wall_time();
  // An earlier correction is as wrong once our clock has been put right.
  const Seconds earlier_skew = clock_skew_.exchange(skew);
  return std::max(std::abs(skew), std::abs(earlier_skew)) > notable_clock_skew;
}

}  // namespace prejoin::dynamodb
