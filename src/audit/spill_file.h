#pragma once
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "base/file.h"

namespace prejoin {

// A private file under TMPDIR with no name, so that it goes when the process does, however that ends.
// Made on first use. Thread-safe.
class SpillFile {
 public:
  Extent append(std::string_view bytes);
  // Replaces the buffer's contents, and returns them.
  std::string_view read(Extent extent, std::string& buffer) const;

 private:
  void open();

  std::mutex mutex_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace prejoin
