#pragma once
#include <functional>
#include <string>

#include "app/workspace.h"
#include "watch/readiness.h"

namespace prejoin {

struct LambdaOptions {
  WatchConsent consent{};
  bool dry_run = false;
};

// Serves Lambda's invocations until a stop is requested. `log` is given lines of JSON, from any thread.
void serve_lambda(Workspace& workspace, const LambdaOptions& options,
                  const std::function<void(const std::string&)>& log, const Job& job);

}  // namespace prejoin
