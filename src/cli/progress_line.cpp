#include "cli/progress_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "cli/terminal.h"

namespace prejoin::cli {
namespace {

bool has_known_end(const PhaseState& phase) { return phase.total > 0 && phase.done <= phase.total; }

std::string time_left_text(Seconds time) {
  const auto seconds = static_cast<std::uint64_t>(std::ceil(time));
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m {:02}s", seconds / 60, seconds % 60);
  return fmt::format("{}h {:02}m", seconds / 3600, seconds / 60 % 60);
}

std::string phase_figures(const PhaseState& phase) {
  std::string text = with_commas(phase.done);
  if (has_known_end(phase)) text += " of " + with_commas(phase.total);
  if (phase.done == 0 || phase.elapsed <= 0) return text;
  const double rate = static_cast<double>(phase.done) / phase.elapsed;
  text += fmt::format(", {}/s", rate < 10 ? fmt::format("{:.1f}", rate) : with_commas(std::llround(rate)));
  if (has_known_end(phase)) {
    text += fmt::format(", {} left", time_left_text(static_cast<double>(phase.total - phase.done) / rate));
  }
  return text;
}

}  // namespace

std::string progress_sentence(const PhaseState& phase) {
  if (phase.done == 0 && phase.total == 0) return fmt::format("{}…", phase.name);
  return fmt::format("{}: {}", phase.name, phase_figures(phase));
}

std::string progress_bar(const PhaseState& phase, std::size_t width) {
  // The figures change in length; a fixed allowance keeps the bar from jumping.
  constexpr std::size_t figures_allowance = 52;
  constexpr std::size_t shortest_bar = 8;
  constexpr std::size_t longest_bar = 30;
  const std::size_t taken = display_width(phase.name) + figures_allowance;
  if (!has_known_end(phase) || width < taken + shortest_bar) return cut_to_width(progress_sentence(phase), width);

  const std::size_t cells = std::min(longest_bar, width - taken);
  std::string bar;
  for (std::size_t cell = 0; cell < cells; ++cell) bar += cell < cells * phase.done / phase.total ? "█" : "░";
  return cut_to_width(
      fmt::format("{} {} {:3}%  {}", phase.name, bar, 100 * phase.done / phase.total, phase_figures(phase)), width);
}

}  // namespace prejoin::cli
