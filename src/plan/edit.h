#pragma once
#include <string>

#include "access/dataset.h"

namespace prejoin {

// Writes a plan for UPDATE, INSERT and DELETE statements, of entities or tables, with their fan-out.
// Later statements see the earlier ones' results. A statement that fits no item is an error.
void plan_edits(const std::string& path, Dataset data, const std::string& statements, const Job& job);

}  // namespace prejoin
