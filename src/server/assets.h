#pragma once
#include <string_view>
#include <vector>

namespace prejoin::server {

// One file of the built web app.
struct Asset {
  std::string_view path;  // "/index.html"
  std::string_view bytes;
};

// Defined in the file that scripts/build-web writes, which only the program links.
[[nodiscard]] std::vector<Asset> embedded_assets();

}  // namespace prejoin::server
