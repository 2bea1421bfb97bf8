#pragma once
#include <cmath>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "base/http_server.h"
#include "store/dynamodb/dynamodb_store.h"
#include "support/manual_clock.h"
#include "support/values.h"

namespace prejoin {

// In these, ' stands for ".
inline HttpResponse answer(const std::string& json, int status = 200) {
  // The server has few threads, and a kept connection would hold one.
  return {status, "application/x-amz-json-1.0", plain_json(plain(json)), {{"Connection", "close"}}};
}
inline HttpResponse refuse(const std::string& type, const std::string& more = "", int status = 400) {
  return answer("{'__type':'com.amazonaws.dynamodb.v20120810#" + type + "'" + more + "}", status);
}

// The real store, on a manual clock, against a loopback server that answers from a script.
class ScriptedService : public testing::Test, public Progress {
 protected:
  // One call at a time; `position` counts the requests from 0.
  using Script = std::function<HttpResponse(std::size_t position, ValueView request)>;

  Store& serve(Script script, std::optional<double> max_wcu = INFINITY, std::optional<double> max_rcu = INFINITY) {
    server_.emplace(0, [this, script = std::move(script)](const HttpRequest& request) {
      const std::scoped_lock lock(mutex_);
      const std::string_view target = request.header("x-amz-target");
      operations.emplace_back(target.substr(target.find('.') + 1));
      requests.push_back(parse_plain_json(request.body));
      return script(requests.size() - 1, requests.back());
    });
    store_ = open_dynamodb({{.endpoint_url = "http://127.0.0.1:" + std::to_string(server_->port())}, max_rcu, max_wcu});
    return *store_;
  }
  Store& serve_in_turn(const std::vector<HttpResponse>& replies) {
    return serve([replies](std::size_t position, ValueView) { return replies.at(position); });
  }

  void note(std::string_view message) override {
    const std::scoped_lock lock(mutex_);
    notes.append(message).append("\n");
  }

  static Key key(const std::string& id) { return plain("{'id':'" + id + "'}"); }
  static Write put(const std::string& id) { return {.kind = Write::Kind::put, .key = key(id), .item = key(id)}; }
  static Write guarded_update(const std::string& id, double estimated_units = 1) {
    return {.key = key(id),
            .condition = Expr::holds(Path::attribute("name"), Value::string("old")),
            .actions = {Action::assign(Path::attribute("name"), Value::string("new"))},
            .estimated_units = estimated_units};
  }

  TableSchema table{.name = "blog", .key = {{{"id", Type::string}}}};
  ManualClock clock;
  Job job{clock, *this};
  std::vector<std::string> operations;
  std::vector<Value> requests;
  std::string notes;

 private:
  std::mutex mutex_;
  std::optional<HttpServer> server_;
  std::unique_ptr<Store> store_;
};

}  // namespace prejoin
