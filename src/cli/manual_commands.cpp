// `man` and `completions`, written from the same data as the help.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/help.h"
#include "cli/shared_flags.h"
#include "cli/terminal.h"
#include "expr/emit/emit.h"

namespace prejoin::cli {
namespace {

constexpr std::string_view shared_flags_summary =
    "These may stand before or after the name of any command that uses data. A command's own help lists those that "
    "bear on it.";

std::vector<Option> every_option(const Command& command, SharedFlags& shared) {
  std::vector<Option> options = shared.options_of(command);
  options.append_range(shared.bearing_on(command));
  return options;
}

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char character : text) {
    if (special.contains(character)) escaped += '\\';
    escaped += character;
  }
  return escaped;
}

std::string roff_line(std::string_view text) {
  std::string line = "\\&";
  for (const char character : text) {
    switch (character) {
      case '\\':
        line += "\\e";
        break;
      case '-':
        line += "\\-";
        break;
      case '\'':
        line += "\\(aq";
        break;
      case '`':
        line += "\\(ga";
        break;
      default:
        line += character;
    }
  }
  return line + '\n';
}

std::string roff_options(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options)
    text += ".TP\n.B\n" + roff_line(usage_of(option)) + roff_line(explanation_of(option));
  return text;
}

std::string man_page() {
  SharedFlags shared;
  std::string page =
      fmt::format(".TH PREJOIN 1 \"\" \"prejoin {}\"\n.SH NAME\nprejoin \\- {}\n", PREJOIN_VERSION, program_summary);
  page += ".SH SYNOPSIS\n.B prejoin\n.I COMMAND\n[flags]\n.SH DESCRIPTION\n" + roff_line(program_details) +
          ".SH COMMANDS\n";
  for (const Command& command : all_commands()) {
    page += ".SS " + roff_line(usage_of(command)) + roff_line(command.summary + ". " + command.details);
    page += roff_options(shared.options_of(command)) + ".PP\n.RS\n.nf\n";
    for (const std::string& example : command.examples) page += roff_line(example);
    page += ".fi\n.RE\n";
  }
  page += ".SH SHARED FLAGS\n" + roff_line(shared_flags_summary);
  return page + roff_options(shared.data_options()) + ".SH EXIT STATUS\n" + roff_line(exit_statuses);
}

std::string markdown_options(const std::vector<Option>& options) {
  std::string table = "\n| Flag | Meaning |\n|---|---|\n";
  for (const Option& option : options) {
    table += fmt::format("| `{}` | {} |\n", with_backslashes(usage_of(option), "|"),
                         with_backslashes(explanation_of(option), "|*<"));
  }
  return table;
}

std::string flag_reference() {
  SharedFlags shared;
  std::string page =
      "# Flags\n\n`prejoin man --markdown` prints this page. [Commands](commands.md) says what each one does.\n";
  page += fmt::format("\n## Shared flags\n\n{}\n{}", shared_flags_summary, markdown_options(shared.data_options()));
  for (const Command& command : all_commands()) {
    if (const std::vector<Option> options = shared.options_of(command); !options.empty())
      page += fmt::format("\n## {}\n{}", command.name, markdown_options(options));
  }
  return page;
}

std::string bash_completions() {
  std::vector<std::string> names;
  std::string cases;
  for (const Command& command : all_commands()) {
    SharedFlags shared;
    std::vector<std::string> flags{"--help"};
    for (const Option& option : every_option(command, shared)) {
      const std::string name = is_positional(option) ? command.name : names_of(option).back();
      if (!is_positional(option)) flags.push_back(name);
      if (!option.choices.empty())
        cases += fmt::format("    {}:{}:*) words='{}' ;;\n", command.name, name, fmt::join(option.choices, " "));
    }
    cases += fmt::format("    {}:*:-*) words='{}' ;;\n", command.name, fmt::join(flags, " "));
    names.push_back(command.name);
  }
  return fmt::format(R"(_prejoin() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} commands='{}' command='' word words=''
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD - 1}}"; do
    [[ -z $command && " $commands " == *" $word "* ]] && command=$word
  done
  case $command:$previous:$current in
    :-*) ;;
    :*) words=$commands ;;
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _prejoin prejoin
)",
                     fmt::join(names, " "), cases);
}

std::string zsh_arguments(const Option& option) {
  const std::string star = repeats(option) ? "*" : "";
  const std::string value =
      fmt::format(":value:{}", option.choices.empty() ? "_files" : fmt::format("({})", fmt::join(option.choices, " ")));
  if (is_positional(option)) return " \\\n      " + shell_word(star + value);
  std::string text;
  for (const std::string& name : names_of(option)) {
    text += " \\\n      " + shell_word(fmt::format("{}{}[{}]{}", star, name, with_backslashes(option.help, "[]:\\"),
                                                   takes_value(option) ? value : ""));
  }
  return text;
}

std::string zsh_completions() {
  std::string names;
  std::string cases;
  for (const Command& command : all_commands()) {
    SharedFlags shared;
    names += fmt::format("    {}\n", shell_word(command.name + ':' + command.summary));
    cases += fmt::format("  {})\n    _arguments '--help[Show help]'", command.name);
    for (const Option& option : every_option(command, shared)) cases += zsh_arguments(option);
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef prejoin
if ((CURRENT == 2)); then
  local -a subcommands=(
{}  )
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

std::string fish_completions() {
  std::string script;
  for (const Command& command : all_commands()) {
    SharedFlags shared;
    script += fmt::format("complete -c prejoin -f -n __fish_use_subcommand -a {} -d {}\n", command.name,
                          shell_word(command.summary));
    for (const Option& option : every_option(command, shared)) {
      if (is_positional(option) && option.choices.empty()) continue;
      script += fmt::format("complete -c prejoin -n '__fish_seen_subcommand_from {}'", command.name);
      if (!is_positional(option)) {
        for (const std::string& name : names_of(option))
          script += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
        if (takes_value(option)) script += " -r";
      }
      if (!option.choices.empty()) script += fmt::format(" -f -a '{}'", fmt::join(option.choices, " "));
      script += fmt::format(" -d {}\n", shell_word(option.help));
    }
  }
  return script;
}

Command man_command() {
  auto markdown = std::make_shared<bool>();
  return {.name = "man",
          .summary = "Print the manual page",
          .examples = {"prejoin man | man -l -"},
          .options = {{"--markdown", "Print only the flags, as Markdown", markdown.get()}},
          .uses_data = false,
          .run = [markdown](Invocation& /*invocation*/) {
            print(*markdown ? flag_reference() : man_page());
            return Exit::done;
          }};
}

Command completions_command() {
  auto shell = std::make_shared<std::string>();
  return {.name = "completions",
          .summary = "Print a completion script for a shell",
          .examples = {"source <(prejoin completions bash)",
                       "prejoin completions fish > ~/.config/fish/completions/prejoin.fish"},
          .options = {{.names = "shell",
                       .help = "The shell",
                       .target = shell.get(),
                       .choices = {"bash", "zsh", "fish"},
                       .required = true}},
          .uses_data = false,
          .run = [shell](Invocation& /*invocation*/) {
            print(*shell == "bash" ? bash_completions() : *shell == "zsh" ? zsh_completions() : fish_completions());
            return Exit::done;
          }};
}

const Registration man_registration(man_command);
const Registration completions_registration(completions_command);

}  // namespace
}  // namespace prejoin::cli
