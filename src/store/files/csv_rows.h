#pragma once
#include <string>
#include <string_view>
#include <vector>

// The syntax of CSV: RFC 4180, with any separator and any line ending.
namespace prejoin::files {

// The length of the first row with its line ending; 0 if it is not complete. `ended`: the text ends the file.
[[nodiscard]] std::size_t csv_row_length(std::string_view text, char separator, bool ended);
// Nothing but separators, quotes and space.
[[nodiscard]] bool is_blank_csv_row(std::string_view row, char separator);

// Splits rows into cells, without their quotes or the apostrophe that guards a formula.
class CsvCells {
 public:
  explicit CsvCells(char separator, bool spaced = false) : separator_(separator), spaced_(spaced) {}
  // Valid until the next call. Throws Error for text after a closing quote.
  const std::vector<std::string_view>& split(std::string_view row);

 private:
  std::string_view quoted_cell(std::string_view& row);

  char separator_;
  bool spaced_;
  std::string unquoted_;
  std::vector<std::string_view> cells_;
};

[[nodiscard]] std::string_view without_outer_space(std::string_view text);

}  // namespace prejoin::files
