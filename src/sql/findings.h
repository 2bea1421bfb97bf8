#pragma once
#include "rules/finding.h"
#include "sql/source.h"

// The table `drift`: one row for each finding of an audit.
namespace prejoin::sql {

constexpr std::string_view findings_name = "drift";

[[nodiscard]] Source findings_source();
[[nodiscard]] Item finding_row(const TableSchema& table, ItemView holder, const Finding& finding);

}  // namespace prejoin::sql
