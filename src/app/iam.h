#pragma once
#include <map>
#include <string>

#include "app/workspace.h"

namespace prejoin {

// The least IAM policy for each job under these rules, as JSON, by name:
//   audit  check, audit and plan
//   apply  those, and apply and undo of a plan that repairs drift
//   edit   those, for a plan with UPDATE, INSERT or DELETE
//   watch  watch and lambda
// For someone who may not yet describe the tables, the policies cover every index, in any account.
[[nodiscard]] std::map<std::string, std::string> iam_policies(Workspace& workspace, const Job& job);

}  // namespace prejoin
