#pragma once
#include <cstdlib>
#include <filesystem>

namespace prejoin {

// prejoin's own folder under an XDG base folder: user_folder("XDG_CACHE_HOME", ".cache"). Empty for a user with no
// home.
[[nodiscard]] inline std::filesystem::path user_folder(const char* variable, const char* under_home) {
  const char* base = std::getenv(variable);
  if (base != nullptr && *base == '/') return std::filesystem::path(base) / "prejoin";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? std::filesystem::path(home) / under_home / "prejoin" : "";
}

}  // namespace prejoin
