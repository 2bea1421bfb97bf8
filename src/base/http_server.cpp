#include "base/http_server.h"

// A browser opens six connections at once, and the default queue holds five.
#define CPPHTTPLIB_LISTEN_BACKLOG 64
#include <httplib.h>

#include <algorithm>
#include <cctype>
#include <thread>
#include <utility>

#include "base/error.h"

namespace prejoin {
namespace {

constexpr const char* loopback_address = "127.0.0.1";
// The library matches routes with std::regex, which recurses once for each character.
constexpr std::size_t max_http_path_bytes = 256;

HttpRequest from_library(const httplib::Request& from) {
  HttpRequest request{.method = from.method == "HEAD" ? "GET" : from.method,
                      .path = from.path,
                      .query = {from.params.begin(), from.params.end()},
                      .body = from.body};
  for (const auto& [sent_name, value] : from.headers) {
    std::string name = sent_name;
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const auto [entry, added] = request.headers.emplace(std::move(name), value);
    if (!added) entry->second += "," + value;
  }
  return request;
}

void to_library(HttpResponse response, httplib::Response& to) {
  to.status = response.status;
  for (const auto& [name, value] : response.headers) to.set_header(name, value);
  if (response.file.empty()) {
    to.set_content(std::move(response.body), response.content_type);
  } else {
    to.set_file_content(response.file, response.content_type);
  }
}

}  // namespace

std::string_view HttpRequest::header(const std::string& lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? std::string_view() : found->second;
}

struct HttpServer::Listener {
  httplib::Server server;
  int port = 0;
  std::jthread thread;
};

HttpServer::HttpServer(std::uint64_t port, Handler handler) : listener_(std::make_unique<Listener>()) {
  if (port > UINT16_MAX) throw bad_input(std::to_string(port) + " is not a port.", "Choose one from 1 to 65535.");
  httplib::Server& server = listener_->server;
  const httplib::Server::Handler serve = [handler = std::move(handler)](const auto& request, auto& response) {
    to_library(handler(from_library(request)), response);
  };
  server.Get(".*", serve).Post(".*", serve);
  server.set_pre_routing_handler([](const httplib::Request& request, httplib::Response& response) {
    if (request.path.size() <= max_http_path_bytes) return httplib::Server::HandlerResponse::Unhandled;
    response.status = httplib::UriTooLong_414;
    return httplib::Server::HandlerResponse::Handled;
  });
  server.set_exception_handler([](const auto& /*request*/, auto& response, const auto& /*exception*/) {
    response.status = httplib::InternalServerError_500;
  });
  // The library's default is SO_REUSEPORT, which would let a second process share the port and its requests.
  server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server.set_tcp_nodelay(true).set_keep_alive_timeout(1).set_payload_max_length(max_http_body_bytes);

  listener_->port = static_cast<int>(port);
  if (port == 0) {
    listener_->port = server.bind_to_any_port(loopback_address);
  } else if (!server.bind_to_port(loopback_address, listener_->port)) {
    listener_->port = -1;
  }
  if (listener_->port < 0) {
    throw Error(ErrorCode::unavailable, "Cannot listen on 127.0.0.1:" + std::to_string(port) + ".",
                "Choose another port, or stop the program that is using this one.");
  }
  listener_->thread = std::jthread([&server] { server.listen_after_bind(); });
  server.wait_until_ready();
}

HttpServer::~HttpServer() { listener_->server.stop(); }

int HttpServer::port() const { return listener_->port; }

}  // namespace prejoin
