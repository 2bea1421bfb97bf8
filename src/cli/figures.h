#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "cli/command.h"
#include "cli/terminal.h"

// What `cost` and `advise` share.
namespace prejoin::cli {

// Up to `width` columns, in eighths. Anything above zero shows.
[[nodiscard]] std::string bar(double value, double largest, std::size_t width);
// Wrapped to the terminal, if there is one.
void print_paragraph(std::string_view text, std::size_t indent = 0);

// Nothing if the flag was not given.
[[nodiscard]] std::optional<double> flag_quantity(std::string_view flag, const std::string& text,
                                                  double (*parse)(std::string_view));

}  // namespace prejoin::cli
