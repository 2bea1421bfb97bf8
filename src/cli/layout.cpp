// The parts of cli/terminal.h that measure and arrange text.
#include <utf8proc.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "base/text.h"
#include "cli/terminal.h"

namespace prejoin::cli {
namespace {

constexpr std::size_t column_gap = 2;
constexpr std::size_t narrowest_column = 8;

struct Extent {
  std::size_t bytes = 0;
  std::size_t columns = 0;
};

// The longest start of the text that fits.
Extent extent_within(std::string_view text, std::size_t width) {
  Extent extent;
  while (extent.bytes < text.size()) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()) + extent.bytes,
                         static_cast<utf8proc_ssize_t>(text.size() - extent.bytes), &code);
    const std::size_t columns = length > 0 ? utf8proc_charwidth(code) : 1;
    if (extent.columns + columns > width) break;
    extent.columns += columns;
    extent.bytes += length > 0 ? length : 1;
  }
  return extent;
}

// Takes from the widest columns first. A number is never cut.
void shrink_columns(std::vector<std::size_t>& widths, const std::vector<TextTable::Column>& columns, std::size_t room) {
  for (std::size_t column = 0; column < widths.size(); ++column) {
    if (!columns[column].right_aligned) widths[column] = std::min(widths[column], room);
  }
  for (std::size_t total = std::reduce(widths.begin(), widths.end()) + column_gap * (widths.size() - 1); total > room;
       --total) {
    std::size_t* widest = nullptr;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (!columns[column].right_aligned && widths[column] > (widest == nullptr ? narrowest_column : *widest)) {
        widest = &widths[column];
      }
    }
    if (widest == nullptr) return;
    --*widest;
  }
}

}  // namespace

std::size_t display_width(std::string_view text) {
  return extent_within(text, std::numeric_limits<std::size_t>::max()).columns;
}

std::string cut_to_width(std::string_view text, std::size_t width) {
  if (extent_within(text, width).bytes == text.size()) return std::string(text);
  return width == 0 ? "" : std::string(text.substr(0, extent_within(text, width - 1).bytes)) + "…";
}

std::string wrapped(std::string_view text, std::size_t indent, std::size_t width) {
  std::string lines;
  std::size_t column = indent;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    if (column > indent && column + 1 + display_width(word) > width) {
      lines += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      lines += ' ';
      ++column;
    }
    lines += word;
    column += display_width(word);
  }
  return lines;
}

TextTable::TextTable(std::vector<Column> columns) : columns_(std::move(columns)) {
  if (std::ranges::all_of(columns_, [](const Column& column) { return column.heading.empty(); })) return;
  std::vector<Cell> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.push_back({.text = column.heading, .style = Style::bold});
  add_row(std::move(headings));
}

void TextTable::add_row(std::vector<Cell> cells) {
  cells.resize(columns_.size());
  for (Cell& cell : cells) cell.text = printable(cell.text);
  rows_.push_back(std::move(cells));
}

std::string TextTable::render() const {
  if (columns_.empty()) return "";
  std::vector<std::size_t> widths(columns_.size());
  for (const std::vector<Cell>& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], display_width(row[column].text));
    }
  }
  if (output_is_terminal()) shrink_columns(widths, columns_, terminal_width());

  std::string out;
  for (const std::vector<Cell>& row : rows_) {
    std::size_t owed = 0;  // spaces, written only if something follows them
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string text = cut_to_width(row[column].text, widths[column]);
      const std::size_t padding = widths[column] - display_width(text);
      if (columns_[column].right_aligned) owed += padding;
      if (!text.empty()) out += std::string(std::exchange(owed, 0), ' ') + styled(text, row[column].style);
      owed += column_gap + (columns_[column].right_aligned ? 0 : padding);
    }
    out += '\n';
  }
  return out;
}

}  // namespace prejoin::cli
