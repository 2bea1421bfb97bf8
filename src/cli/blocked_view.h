#pragma once
#include "plan/plan.h"

namespace prejoin::cli {

// For a plan that can write nothing because its rules have `repair: false`, as `discover` drafts them.
void print_repair_false_hint(const Plan& plan);

}  // namespace prejoin::cli
