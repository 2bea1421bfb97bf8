#pragma once
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace prejoin::cli {

enum class Style { plain, bold, dim, red, green, yellow, cyan };

[[nodiscard]] bool output_is_terminal();
[[nodiscard]] std::size_t terminal_width();

// Makes the text printable, and colours it if standard output is a terminal and NO_COLOR is not set.
[[nodiscard]] std::string styled(std::string_view text, Style style);

// Results go to standard output and all else to standard error. Both clear the progress bar first. Neither escapes
// anything: pass users' text through styled() or printable(). A failed write of results throws Error.
void print(std::string_view text);
void print_line(std::string_view text = "");
void log_line(std::string_view text);

// Asks on the terminal. With no terminal to ask on, throws Error that points to --yes.
[[nodiscard]] bool confirm(std::string_view question);

// Aligned columns that fit the terminal. Cells are made printable.
class TextTable {
 public:
  struct Column {
    std::string heading;
    bool right_aligned = false;
  };
  struct Cell {
    std::string text;
    Style style = Style::plain;
  };

  explicit TextTable(std::vector<Column> columns);
  void add_row(std::vector<Cell> cells);
  [[nodiscard]] std::string render() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace prejoin::cli
