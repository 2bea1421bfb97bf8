#pragma once
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include "base/error.h"
#include "store/dynamodb/endpoint.h"

struct aws_http_connection_manager;
struct aws_http_message;

namespace prejoin::dynamodb {

constexpr std::size_t max_connections = 256;
// Kept free after a reply's body, for simdjson.
constexpr std::size_t reply_padding = 64;

struct ReleaseHttpRequest {
  void operator()(aws_http_message* message) const;
};
using HttpRequest = std::unique_ptr<aws_http_message, ReleaseHttpRequest>;

struct HttpReply {
  int network_error = 0;  // the runtime's code; the rest means nothing unless this is 0
  bool sent = false;      // the server may have seen the request
  int status = 0;
  std::optional<std::uint32_t> crc32{};
  std::string date{};
  std::string body{};
};

// Keep-alive HTTP/1.1 connections to one endpoint, opened as they are needed. Thread-safe.
class HttpPool {
 public:
  HttpPool(Endpoint endpoint, const AwsConfig& config);
  ~HttpPool();

  // Fills the reply, reusing its memory, and then calls `done` on any thread. The reply and the request's body must
  // last until then, even if the pool does not.
  void send(HttpRequest request, HttpReply& reply, std::move_only_function<void()> done);

  // A network error as the user should hear of it.
  [[nodiscard]] Error explain(int network_error) const;

 private:
  Endpoint endpoint_;
  std::optional<Endpoint> proxy_;
  aws_http_connection_manager* manager_ = nullptr;
  std::future<void> closed_;
};

}  // namespace prejoin::dynamodb
