#pragma once
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/request.h"

namespace prejoin {

struct Language {
  std::string_view id;  // for --lang
  std::string_view title;
  std::string (*emit)(std::span<const Request> requests);
};

// The request itself, as JSON, comes first.
[[nodiscard]] const std::vector<Language>& languages();
// Also by a common other name, such as "js". Throws Error.
[[nodiscard]] const Language& language_named(std::string_view name);

// One word for a POSIX shell.
[[nodiscard]] std::string shell_word(std::string_view text);

}  // namespace prejoin
