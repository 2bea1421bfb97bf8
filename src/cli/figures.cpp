#include "cli/figures.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace prejoin::cli {

std::string bar(double value, double largest, std::size_t width) {
  constexpr std::array partial{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  if (value <= 0 || largest <= 0) return "";
  const double share = std::min(1.0, value / largest);
  const auto eighths = static_cast<std::size_t>(std::max(1.0, std::round(share * static_cast<double>(width) * 8)));
  std::string out;
  for (std::size_t i = 0; i < eighths / 8; ++i) out += "█";
  return out + partial.at(eighths % 8);
}

void print_paragraph(std::string_view text, std::size_t indent) {
  print_line(std::string(indent, ' ') + fitted(text, indent));
}

std::optional<double> flag_quantity(std::string_view flag, const std::string& text, double (*parse)(std::string_view)) {
  if (text.empty()) return std::nullopt;
  try {
    return parse(text);
  } catch (const Error& error) {
    throw error.at(std::string(flag));
  }
}

}  // namespace prejoin::cli
