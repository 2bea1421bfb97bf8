#include "store/files/csv_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/csv_writer.h"
#include "base/error.h"

namespace prejoin::files {
namespace {

std::string_view after_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

}  // namespace

std::size_t csv_row_length(std::string_view text, char separator, bool ended) {
  bool quote_opens = true;  // at the start of a cell, or right after a quote; elsewhere it is a letter
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char character = text[at];
    if (character == '\n' || character == '\r') return at + 1;
    if (character == '"' && quote_opens) {
      at = text.find('"', at + 1);
      if (at == std::string_view::npos) return 0;
    } else {
      quote_opens = character == separator || (quote_opens && character == ' ');
    }
  }
  return ended ? text.size() : 0;
}

bool is_blank_csv_row(std::string_view row, char separator) {
  return std::ranges::all_of(row, [&](char c) { return c == separator || std::string_view("\" \t\r\n").contains(c); });
}

const std::vector<std::string_view>& CsvCells::split(std::string_view row) {
  if (row.ends_with('\n') || row.ends_with('\r')) row.remove_suffix(1);
  cells_.clear();
  unquoted_.clear();
  unquoted_.reserve(row.size());  // so that views of it stay valid
  while (true) {
    std::string_view cell;
    if (after_spaces(row).starts_with('"')) {
      cell = quoted_cell(row);
    } else {
      cell = row.substr(0, row.find(separator_));
      row.remove_prefix(cell.size());
    }
    cells_.push_back(cell.starts_with('\'') && looks_like_formula(cell) ? cell.substr(1) : cell);
    if (row.empty()) return cells_;
    row.remove_prefix(spaced_ && row.substr(1).starts_with(' ') ? 2 : 1);
  }
}

std::string_view CsvCells::quoted_cell(std::string_view& row) {
  const std::size_t start = unquoted_.size();
  row = after_spaces(row);
  for (bool doubled = false; row.starts_with('"'); doubled = true) {
    const std::size_t close = std::min(row.find('"', 1), row.size());
    unquoted_.append(row.substr(0, close).substr(doubled ? 0 : 1));
    row.remove_prefix(std::min(close + 1, row.size()));
  }
  row = after_spaces(row);
  if (!row.empty() && row.front() != separator_) {
    throw bad_input(fmt::format("Cell {} goes on after its closing quote.", cells_.size() + 1),
                    "Double each quote inside a quoted cell.");
  }
  return std::string_view(unquoted_).substr(start);
}

std::string_view without_outer_space(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

}  // namespace prejoin::files
