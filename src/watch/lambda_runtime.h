#pragma once
#include <optional>
#include <string>

#include "base/error.h"
#include "base/job.h"
#include "store/dynamodb/http_pool.h"

namespace prejoin {

// AWS Lambda's runtime API. Calls throw Error if it cannot be reached.
class LambdaRuntime {
 public:
  struct Invocation {
    std::string id;
    Seconds deadline = 0;
    std::string event;
  };

  // At the address in AWS_LAMBDA_RUNTIME_API; throws Error outside Lambda.
  LambdaRuntime();

  // Waits for it, and the process may be frozen meanwhile. Nothing once a stop is requested.
  [[nodiscard]] std::optional<Invocation> next(const Job& job);
  void respond(const Invocation& invocation, const std::string& json);
  void fail(const Invocation& invocation, const Error& error);
  void fail_to_start(const Error& error);

 private:
  void post(const std::string& path, const std::string& json);
  void check(const dynamodb::HttpReply& reply) const;

  dynamodb::Endpoint endpoint_;
  dynamodb::HttpPool pool_;
};

}  // namespace prejoin
