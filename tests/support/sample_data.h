#pragma once
#include <cstdlib>
#include <string>

namespace prejoin {

// The folder of public sample data; empty if there is none, and the test should skip.
inline std::string samples_folder() {
  const char* folder = std::getenv("PREJOIN_SAMPLES");
  return folder == nullptr ? "" : folder;
}

}  // namespace prejoin
