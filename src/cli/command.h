#pragma once
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "app/workspace.h"

namespace prejoin::cli {

enum class Exit { done = 0, error = 1, work_left = 2 };
enum class Format { table, json, jsonl, csv, parquet };

// Plain data, so that one file includes the argument parser, and help, the man page and completions share a source.
struct Option {
  std::string names;  // "-o,--output"; a name with no dash is positional
  std::string help;
  std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<std::uint64_t>*, std::optional<double>*>
      target;
  std::string value_name{};  // "FILE"
  std::vector<std::string> choices{};
  bool required = false;
};

// What a command runs with. Ctrl-C and SIGTERM request a stop on the job; its progress goes to standard error.
struct Invocation {
  WorkspaceOptions workspace;
  Format format = Format::table;
  Job& job;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples{};  // whole command lines
  std::vector<Option> options{};        // pointing into state that `run` keeps alive
  bool uses_data = true;                // takes the flags of WorkspaceOptions
  std::vector<Format> formats{};        // for --format, the default first; none for no such flag
  std::function<Exit(Invocation&)> run{};
};

// A command's file defines one of these at namespace scope.
struct Registration {
  explicit Registration(Command (*make)()) noexcept;
};

}  // namespace prejoin::cli
