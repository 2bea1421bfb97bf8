#include "server/session.h"

namespace prejoin::server {

Session::Session(WorkbenchOptions given) : options(std::move(given)), plans(options.plans_folder, options.plans) {
  open();
}

void Session::open() {
  auto opened = std::make_shared<Workspace>(options.workspace);
  (void)opened->catalog();
  workspace.set(std::move(opened));
  destinations.set({});
}

std::string Session::read_only_reason() const {
  if (!options.workspace.from.empty()) return "Files are read-only.";
  if (options.workspace.local.empty() && !options.allow_writes)
    return "Read-only: restart with --allow-writes to apply.";
  return "";
}

std::string Session::rules_file() const {
  return options.workspace.rules.empty() ? default_rules_file : options.workspace.rules;
}

}  // namespace prejoin::server
