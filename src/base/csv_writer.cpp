#include "base/csv_writer.h"

#include <algorithm>

namespace prejoin {

bool looks_like_formula(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_not_of("' "), cell.size()));
  if (cell.empty() || !std::string_view("=+-@\t\r\n").contains(cell.front())) return false;
  const bool negative_number =
      cell.size() > 1 && cell.front() == '-' && cell.find_first_not_of("0123456789.", 1) == std::string_view::npos;
  return !negative_number;
}

CsvWriter& CsvWriter::cell(std::string_view text) {
  // Semicolons and tabs too: where they separate cells, what follows one would otherwise start a cell of its own.
  const auto special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '\t'; };
  if (std::ranges::any_of(text, special) || looks_like_formula(text)) return quoted_cell(text);
  separate();
  out_->append(text);
  return *this;
}

CsvWriter& CsvWriter::quoted_cell(std::string_view text) {
  separate();
  out_->append(looks_like_formula(text) ? "\"'" : "\"");
  for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos; text.remove_prefix(quote + 1)) {
    out_->append(text.substr(0, quote + 1)).push_back('"');
  }
  out_->append(text).push_back('"');
  return *this;
}

void CsvWriter::end_row() {
  out_->push_back('\n');
  after_cell_ = false;
}

void CsvWriter::separate() {
  if (after_cell_) out_->push_back(',');
  after_cell_ = true;
}

}  // namespace prejoin
