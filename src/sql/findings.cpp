#include "sql/findings.h"

namespace prejoin::sql {

Source findings_source() {
  return {.name = std::string(findings_name),
          .fixed_columns = {{"rule", Type::string},
                            {"kind", Type::string},
                            {"table", Type::string},
                            {"key"},
                            {"path", Type::string},
                            {"found"},
                            {"expected"},
                            {"source"},
                            {"ref"},
                            {"reason", Type::string}}};
}

Item finding_row(const TableSchema& table, ItemView holder, const Finding& finding) {
  const auto text_or_absent = [](std::string_view text) { return text.empty() ? Value() : Value::string(text); };
  return Value::map({{"rule", Value::string(finding.rule->name)},
                     {"kind", Value::string(kind_name(finding.kind))},
                     {"table", Value::string(table.alias)},
                     {"key", table.key.key_of(holder)},
                     {"path", text_or_absent(finding.path.text())},
                     {"found", finding.found},
                     {"expected", finding.expected},
                     {"source", finding.source},
                     {"ref", finding.ref},
                     {"reason", text_or_absent(finding.reason)}});
}

}  // namespace prejoin::sql
