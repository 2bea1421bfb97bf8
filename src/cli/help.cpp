#include "cli/help.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "cli/shared_flags.h"
#include "cli/terminal.h"

namespace prejoin::cli {
namespace {

std::size_t help_width() { return std::clamp<std::size_t>(terminal_width(), 60, 110); }

std::string help_heading(std::string_view title) { return "\n" + styled(title, Style::bold) + "\n"; }

std::string help_entry(std::string_view term, std::string_view explanation, std::size_t indent) {
  const std::size_t used = 2 + term.size();
  const std::string gap = used + 2 > indent ? '\n' + std::string(indent, ' ') : std::string(indent - used, ' ');
  return "  " + styled(term, Style::cyan) + gap + wrapped(explanation, indent, help_width()) + '\n';
}

std::string option_section(std::string_view title, const std::vector<Option>& options) {
  std::string text = options.empty() ? "" : help_heading(title);
  for (const Option& option : options) text += help_entry(usage_of(option), explanation_of(option), 24);
  return text;
}

std::string example_section(const std::vector<std::string>& examples) {
  std::string text = examples.empty() ? "" : help_heading("Examples");
  for (const std::string& example : examples) text += "  " + example + '\n';
  return text;
}

}  // namespace

std::string usage_of(const Option& option) {
  if (is_positional(option)) return option.value_name.empty() ? upper_case(option.names) : option.value_name;
  std::string usage = fmt::to_string(fmt::join(names_of(option), ", "));
  if (takes_value(option)) usage += " " + (option.value_name.empty() ? "VALUE" : option.value_name);
  return usage;
}

std::string usage_of(const Command& command) {
  std::string usage = "prejoin " + command.name;
  for (const Option& option : command.options) {
    if (is_positional(option)) {
      const std::string word = usage_of(option) + (repeats(option) ? "..." : "");
      usage += option.required ? " " + word : " [" + word + "]";
    } else if (option.required) {
      usage += fmt::format(" {} {}", names_of(option).front(), option.value_name);
    }
  }
  return usage + " [flags]";
}

std::string explanation_of(const Option& option) {
  std::string text = option.help;
  if (!option.choices.empty()) text += fmt::format(". One of: {}", fmt::join(option.choices, ", "));
  if (repeats(option) && !is_positional(option) && !text.contains("epeat")) text += ". Repeatable";
  return text;
}

std::string program_help() {
  std::string text = fmt::format("{}: {}\n\n{}\n", styled("prejoin", Style::bold), program_summary,
                                 wrapped(program_details, 0, help_width()));
  text += help_heading("Usage") + "  prejoin COMMAND [flags]\n  prejoin COMMAND --help\n  prejoin --version\n";
  text += help_heading("Commands");
  for (const Command& command : all_commands()) text += help_entry(command.name, command.summary, 15);
  text += example_section({
      "prejoin demo                              # the whole story, with no AWS account",
      "prejoin discover > prejoin.yaml           # draft the rules from your data",
      "prejoin audit                             # find the stale copies",
      "prejoin plan -o fix.plan                  # stage and price their repair",
      "prejoin apply fix.plan                    # write it",
  });
  return text + help_heading("Exit status") + "  " + wrapped(exit_statuses, 2, help_width()) + '\n';
}

std::string command_help(const Command& command) {
  SharedFlags shared;
  std::string text = fmt::format("{}: {}\n", styled("prejoin " + command.name, Style::bold), command.summary);
  if (!command.details.empty()) text += '\n' + wrapped(command.details, 0, help_width()) + '\n';
  text += help_heading("Usage") + "  " + usage_of(command) + '\n';
  text += example_section(command.examples) + option_section("Options", shared.options_of(command));
  return text + option_section("Shared flags", shared.bearing_on(command));
}

}  // namespace prejoin::cli
