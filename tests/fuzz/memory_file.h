#pragma once
#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "base/file.h"
#include "target.h"

// The input, for readers that take a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content) : file_(memfd_create("fuzz", 0)) {
    require(write(file_.get(), content.data(), content.size()) == static_cast<ssize_t>(content.size()));
  }
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  prejoin::Descriptor file_;
};
