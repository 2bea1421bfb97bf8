#pragma once
#include <string>
#include <vector>

#include "cli/command.h"

namespace prejoin::cli {

// Parses the words after the program's name, and runs the command that they name. Throws Error.
Exit run_command_line(std::vector<std::string> words, Job& job);

}  // namespace prejoin::cli
