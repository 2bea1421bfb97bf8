#include "store/dynamodb/http_pool.h"

#include <aws/http/connection.h>
#include <aws/http/connection_manager.h>
#include <aws/http/proxy.h>
#include <aws/http/request_response.h>
#include <aws/io/channel_bootstrap.h>
#include <aws/io/event_loop.h>
#include <aws/io/socket.h>
#include <aws/io/stream.h>
#include <aws/io/tls_channel_handler.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <future>
#include <span>
#include <utility>

#include "base/parallel.h"
#include "store/dynamodb/crt.h"
#include "value/packing.h"

namespace prejoin::dynamodb {
namespace {

constexpr std::uint32_t connect_timeout_ms = 4'000;
constexpr std::uint32_t silence_timeout_seconds = 30;
constexpr std::uint64_t idle_timeout_ms = 30'000;
// The largest reply is a 16 MB batch, which JSON's escapes can make several times as long.
constexpr std::size_t max_reply_bytes = 256 << 20;

// The network threads, which every pool shares.
aws_client_bootstrap* shared_bootstrap() {
  static aws_client_bootstrap* const bootstrap = [] {
    const aws_event_loop_group_options loop_options{
        .loop_count = static_cast<std::uint16_t>(std::clamp<std::size_t>(worker_count() / 2, 1, 8))};
    aws_event_loop_group* loops = aws_event_loop_group_new(crt_allocator(), &loop_options);
    if (loops == nullptr) {
      throw Error(ErrorCode::unavailable, "The network threads could not be started.",
                  "Raise the limits on processes and open files (ulimit -u, ulimit -n).");
    }
    const aws_host_resolver_default_options resolver_options{.max_entries = 8, .el_group = loops};
    const aws_client_bootstrap_options options{
        .event_loop_group = loops, .host_resolver = aws_host_resolver_new_default(crt_allocator(), &resolver_options)};
    return aws_client_bootstrap_new(crt_allocator(), &options);
  }();
  return bootstrap;
}

// How to check one host's certificate; nothing for plain HTTP.
class TlsSettings {
 public:
  TlsSettings(const Endpoint& host, const std::string& ca_file) {
    if (!host.tls) return;
    aws_tls_ctx_options context_options;
    aws_tls_ctx_options_init_default_client(&context_options, crt_allocator());
    const CrtPointer<aws_tls_ctx_options, aws_tls_ctx_options_clean_up> cleanup(&context_options);
    aws_tls_ctx_options_set_minimum_tls_version(&context_options, AWS_IO_TLSv1_2);
    const bool loaded = !ca_file.empty() && aws_tls_ctx_options_override_default_trust_store_from_path(
                                                &context_options, nullptr, ca_file.c_str()) == AWS_OP_SUCCESS;
    const CrtPointer<aws_tls_ctx, aws_tls_ctx_release> context(
        loaded ? aws_tls_client_ctx_new(crt_allocator(), &context_options) : nullptr);
    if (!context) {
      throw bad_input(
          fmt::format("No CA certificates were found {}.", ca_file.empty() ? "on this system" : "in " + ca_file),
          "Install the ca-certificates package, or point AWS_CA_BUNDLE at a PEM file.");
    }
    aws_tls_connection_options_init_from_ctx(&options_, context.get());
    const aws_byte_cursor name = cursor_of(host.host);
    aws_tls_connection_options_set_server_name(&options_, crt_allocator(), &name);
  }
  TlsSettings(const TlsSettings&) = delete;
  TlsSettings& operator=(const TlsSettings&) = delete;
  ~TlsSettings() { aws_tls_connection_options_clean_up(&options_); }

  void on_handshake(aws_tls_on_negotiation_result_fn* callback, void* user_data) {
    aws_tls_connection_options_set_callbacks(&options_, callback, nullptr, nullptr, user_data);
  }
  [[nodiscard]] const aws_tls_connection_options* get() const { return options_.ctx == nullptr ? nullptr : &options_; }

 private:
  aws_tls_connection_options options_{};
};

// One request on its way. It owns itself until its reply is complete.
struct HttpExchange {
  aws_http_connection_manager* manager;
  OutgoingRequest request;
  HttpReply* reply;
  std::move_only_function<void()> done;
  aws_http_connection* connection = nullptr;
};

void finish_exchange(HttpExchange* finished, int error) {
  const std::unique_ptr<HttpExchange> exchange(finished);
  if (exchange->connection != nullptr) {
    aws_http_connection_manager_release_connection(exchange->manager, exchange->connection);
  }
  exchange->reply->network_error = error;
  exchange->done();
}

int on_reply_headers(aws_http_stream* /*stream*/, aws_http_header_block /*block*/, const aws_http_header* headers,
                     std::size_t count, void* exchange) {
  HttpReply& reply = *static_cast<HttpExchange*>(exchange)->reply;
  for (const aws_http_header& header : std::span(headers, count)) {
    const std::string_view value = view_of(header.value);
    packing::append(reply.headers, view_of(header.name));
    packing::append(reply.headers, value);
    if (std::size_t length = 0; aws_byte_cursor_eq_c_str_ignore_case(&header.name, "content-length")) {
      std::from_chars(value.begin(), value.end(), length);
      reply.body.reserve(std::min(length, max_reply_bytes) + reply_padding);
    }
  }
  return reply.headers.size() > max_reply_bytes ? aws_raise_error(AWS_ERROR_HTTP_PROTOCOL_ERROR) : AWS_OP_SUCCESS;
}

int on_reply_body(aws_http_stream* /*stream*/, const aws_byte_cursor* data, void* exchange) {
  std::string& body = static_cast<HttpExchange*>(exchange)->reply->body;
  if (body.size() + data->len > max_reply_bytes) return aws_raise_error(AWS_ERROR_HTTP_PROTOCOL_ERROR);
  body.append(view_of(*data));
  return AWS_OP_SUCCESS;
}

void on_reply_complete(aws_http_stream* stream, int error, void* user_data) {
  auto* exchange = static_cast<HttpExchange*>(user_data);
  HttpReply& reply = *exchange->reply;
  aws_http_stream_get_incoming_response_status(stream, &reply.status);
  reply.body.reserve(reply.body.size() + reply_padding);
  aws_http_stream_release(stream);
  finish_exchange(exchange, error);
}

void on_connection(aws_http_connection* connection, int error, void* user_data) {
  auto* exchange = static_cast<HttpExchange*>(user_data);
  exchange->connection = connection;
  if (connection == nullptr) return finish_exchange(exchange, error);
  const aws_http_make_request_options options{.self_size = sizeof options,
                                              .request = exchange->request.message(),
                                              .user_data = exchange,
                                              .on_response_headers = on_reply_headers,
                                              .on_response_body = on_reply_body,
                                              .on_complete = on_reply_complete};
  aws_http_stream* stream = aws_http_connection_make_request(connection, &options);
  exchange->reply->sent = true;
  if (stream != nullptr && aws_http_stream_activate(stream) == AWS_OP_SUCCESS) return;
  error = aws_last_error();
  exchange->reply->sent = false;
  aws_http_stream_release(stream);
  finish_exchange(exchange, error);
}

}  // namespace

std::size_t max_connections() {
  static const std::size_t most = std::clamp<std::size_t>(sysconf(_SC_OPEN_MAX) / 2, 1, 512);
  return most;
}

OutgoingRequest::OutgoingRequest(std::string_view method, const Endpoint& to, std::string_view path,
                                 std::string_view body)
    : message_(aws_http_message_new_request(crt_allocator()), aws_http_message_release) {
  aws_http_message_set_request_method(message(), cursor_of(method));
  aws_http_message_set_request_path(message(), cursor_of(path));
  add_header("Host", to.authority);
  add_header("Content-Length", std::to_string(body.size()));
  const aws_byte_cursor bytes = cursor_of(body);
  const CrtPointer<aws_input_stream, aws_input_stream_release> stream(
      aws_input_stream_new_from_cursor(crt_allocator(), &bytes));
  aws_http_message_set_body_stream(message(), stream.get());
}

void OutgoingRequest::add_header(std::string_view name, std::string_view value) {
  aws_http_message_add_header(message(), {.name = cursor_of(name), .value = cursor_of(value)});
}

std::string_view HttpReply::header(std::string_view name) const {
  const aws_byte_cursor wanted = cursor_of(name);
  for (std::string_view rest = headers; !rest.empty();) {
    const aws_byte_cursor found = cursor_of(packing::take(rest));
    const std::string_view value = packing::take(rest);
    if (aws_byte_cursor_eq_ignore_case(&found, &wanted)) return value;
  }
  return "";
}

// What the network threads tell the pool. It keeps itself alive until the last connection has closed.
struct HttpPool::Events {
  std::shared_ptr<Events> self;
  std::promise<void> closed;
  std::atomic<int> handshake_error = 0;

  static void on_closed(void* events) {
    std::exchange(static_cast<Events*>(events)->self, nullptr)->closed.set_value();
  }
  static void on_handshake(aws_channel_handler* /*handler*/, aws_channel_slot* /*slot*/, int error, void* events) {
    if (aws_error_code_is_tls(error)) static_cast<Events*>(events)->handshake_error = error;
  }
};

HttpPool::HttpPool(const HttpRoute& route)
    : endpoint_(route.endpoint), proxy_(route.proxy), events_(std::make_shared<Events>()) {
  TlsSettings tls(endpoint_, route.ca_file);
  tls.on_handshake(Events::on_handshake, events_.get());
  const Endpoint proxy = proxy_.value_or(Endpoint{.tls = false});
  const TlsSettings proxy_tls(proxy, route.ca_file);
  const aws_http_proxy_options proxy_options{
      .connection_type = endpoint_.tls ? AWS_HPCT_HTTP_TUNNEL : AWS_HPCT_HTTP_FORWARD,
      .host = cursor_of(proxy.host),
      .port = proxy.port,
      .tls_options = proxy_tls.get(),
      .auth_type = proxy.user.empty() ? AWS_HPAT_NONE : AWS_HPAT_BASIC,
      .auth_username = cursor_of(proxy.user),
      .auth_password = cursor_of(proxy.password)};
  const aws_socket_options socket{.type = AWS_SOCKET_STREAM,
                                  .domain = AWS_SOCKET_IPV4,  // the resolver's answer overrides it
                                  .connect_timeout_ms = connect_timeout_ms,
                                  .tcp_nodelay = AWS_SOCKET_TCP_NODELAY_ON};
  const aws_http_connection_monitoring_options stall{
      .minimum_throughput_bytes_per_second = 1,
      .allowable_throughput_failure_interval_seconds = silence_timeout_seconds};

  events_->self = events_;
  const aws_http_connection_manager_options options{
      .bootstrap = shared_bootstrap(),
      .initial_window_size = SIZE_MAX,
      .socket_options = &socket,
      .response_first_byte_timeout_ms = route.patient ? 0 : silence_timeout_seconds * 1000,
      .tls_connection_options = tls.get(),
      .monitoring_options = route.patient ? nullptr : &stall,
      .host = cursor_of(endpoint_.host),
      .port = endpoint_.port,
      .proxy_options = proxy_ ? &proxy_options : nullptr,
      .max_connections = max_connections(),
      .shutdown_complete_user_data = events_.get(),
      .shutdown_complete_callback = Events::on_closed,
      .max_connection_idle_in_milliseconds = idle_timeout_ms};
  manager_ = aws_http_connection_manager_new(crt_allocator(), &options);
  if (manager_ == nullptr) throw explain(aws_last_error());
}

HttpPool::~HttpPool() {
  aws_http_connection_manager_release(manager_);
  // The process may be about to exit, and OpenSSL's exit handler must not run under a closing connection.
  events_->closed.get_future().wait_for(std::chrono::milliseconds(300));
}

int HttpPool::take_handshake_error() { return events_->handshake_error.exchange(0); }

void HttpPool::send(OutgoingRequest request, HttpReply& reply, std::move_only_function<void()> done) {
  reply.sent = false;
  reply.status = 0;
  reply.headers.clear();
  reply.body.clear();
  aws_http_connection_manager_acquire_connection(
      manager_, on_connection, new HttpExchange{manager_, std::move(request), &reply, std::move(done)});
}

HttpReply HttpPool::exchange(OutgoingRequest request) {
  HttpReply reply;
  std::promise<void> promise;
  const std::future<void> replied = promise.get_future();
  send(std::move(request), reply, [promise = std::move(promise)] mutable { promise.set_value(); });
  replied.wait();
  return reply;
}

Error HttpPool::explain(int network_error) const {
  std::string reason = aws_error_str(network_error);
  std::string next_step = "Check the network, the region and the endpoint (--endpoint-url, AWS_ENDPOINT_URL).";
  if (proxy_) next_step = "Check the proxy (HTTPS_PROXY, HTTP_PROXY), or exempt this host with NO_PROXY.";
  switch (network_error) {
    case AWS_IO_SOCKET_CONNECTION_REFUSED:
      reason = "the connection was refused";
      if (!proxy_) next_step = "Start the server, or correct the endpoint (--endpoint-url, AWS_ENDPOINT_URL).";
      break;
    case AWS_IO_DNS_INVALID_NAME:
    case AWS_IO_DNS_QUERY_FAILED:
    case AWS_IO_DNS_NO_ADDRESS_FOR_HOST:
      reason = "the host name was not found";
      break;
    case AWS_IO_SOCKET_TIMEOUT:
      reason = "connecting timed out";
      break;
    case AWS_ERROR_HTTP_RESPONSE_FIRST_BYTE_TIMEOUT:
    case AWS_ERROR_HTTP_CHANNEL_THROUGHPUT_FAILURE:
      reason = fmt::format("it was silent for {} seconds", silence_timeout_seconds);
      break;
    case AWS_IO_SOCKET_CLOSED:
    case AWS_ERROR_HTTP_CONNECTION_CLOSED:
      reason = "the connection was closed";
      break;
    case AWS_ERROR_HTTP_PROXY_CONNECT_FAILED:
      reason = "the proxy refused to connect";
      break;
    default:
      if (aws_error_code_is_tls(network_error)) {
        reason = "the TLS handshake failed; its certificate may not be trusted, or may be for another host";
        next_step = "If a private authority signed it, point AWS_CA_BUNDLE at that authority's certificate.";
      }
  }
  if (reason.ends_with('.')) reason.pop_back();
  return {ErrorCode::unavailable,
          fmt::format("Cannot reach DynamoDB at {}{}: {}.", endpoint_.url(),
                      proxy_ ? " through the proxy " + proxy_->url() : "", reason),
          next_step};
}

}  // namespace prejoin::dynamodb
