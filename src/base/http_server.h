#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace prejoin {

struct HttpRequest {
  std::string method;                            // GET or POST; HEAD arrives as GET
  std::string path;                              // decoded, without the query
  std::map<std::string, std::string> query{};    // decoded
  std::map<std::string, std::string> headers{};  // names in lower case; repeated ones joined by commas
  std::string body{};

  // Empty if it was not sent.
  [[nodiscard]] std::string_view header(const std::string& lower_case_name) const;
};

struct HttpResponse {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body{};
  std::map<std::string, std::string> headers{};
  std::string file{};  // a file to send in place of the body
};

constexpr std::size_t max_http_body_bytes = 8 << 20;

// Serves 127.0.0.1, and no other address, on threads of its own until destroyed.
class HttpServer {
 public:
  // Called from several threads at once. An exception becomes a 500 that tells the client nothing.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // Port 0 takes a free one. Throws Error if the port cannot be had.
  HttpServer(std::uint64_t port, Handler handler);
  // Waits for the requests in hand.
  ~HttpServer();

  [[nodiscard]] int port() const;

 private:
  struct Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace prejoin
