#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/error.h"
#include "store/dynamodb/endpoint.h"

struct aws_http_connection_manager;
struct aws_http_message;

namespace prejoin::dynamodb {

// Of one pool: 512, or half of the files that the process may open.
[[nodiscard]] std::size_t max_connections();

// Kept free after a reply's body, for simdjson.
constexpr std::size_t reply_padding = 64;

class OutgoingRequest {
 public:
  // With the Host and Content-Length headers. The body is not copied.
  OutgoingRequest(std::string_view method, const Endpoint& to, std::string_view path, std::string_view body);
  void add_header(std::string_view name, std::string_view value);
  [[nodiscard]] aws_http_message* message() const { return message_.get(); }

 private:
  std::unique_ptr<aws_http_message, aws_http_message* (*)(aws_http_message*)> message_;
};

struct HttpReply {
  int network_error = 0;  // the runtime's code; the rest means nothing unless this is 0
  bool sent = false;      // the server may have seen the request
  int status = 0;
  std::string headers{};  // packed names and values, so that a reused reply allocates nothing
  std::string body{};

  // In any letter case; empty if it was not sent.
  [[nodiscard]] std::string_view header(std::string_view name) const;
};

struct HttpRoute {
  Endpoint endpoint;
  std::optional<Endpoint> proxy{};
  std::string ca_file{};
  bool patient = false;  // no limit on how long the server may be silent
};

// Keep-alive HTTP/1.1 connections to one endpoint, opened as they are needed. Thread-safe.
class HttpPool {
 public:
  explicit HttpPool(const HttpRoute& route);
  ~HttpPool();

  // Fills the reply, reusing its memory, and then calls `done` on any thread. The reply and the request's body must
  // last until then, even if the pool does not.
  void send(OutgoingRequest request, HttpReply& reply, std::move_only_function<void()> done);
  // The same, waiting for the reply.
  [[nodiscard]] HttpReply exchange(OutgoingRequest request);

  // A network error as the user should hear of it.
  [[nodiscard]] Error explain(int network_error) const;
  // The network error of a TLS handshake that has failed since this was last asked, or 0. The TLS library keeps such a
  // connection for 10 to 30 seconds before its request fails, which is too long to wait for a wrong certificate.
  [[nodiscard]] int take_handshake_error();

 private:
  Endpoint endpoint_;
  std::optional<Endpoint> proxy_;
  aws_http_connection_manager* manager_ = nullptr;
  struct Events;
  std::shared_ptr<Events> events_;
};

}  // namespace prejoin::dynamodb
