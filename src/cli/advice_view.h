#pragma once
#include "advise/advice.h"

namespace prejoin::cli {

void print_advice(const Advice& advice);
// One row for each design of each relationship.
void print_advice_csv(const Advice& advice);

}  // namespace prejoin::cli
