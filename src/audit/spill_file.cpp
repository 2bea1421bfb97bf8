#include "audit/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

namespace prejoin {
namespace {

Error spill_error(std::string_view action) {
  return {ErrorCode::unavailable, file_error(action, temporary_folder()).cause(),
          "Point TMPDIR at a folder with room for the attributes that the rules read."};
}

}  // namespace

void SpillFile::open() {
  std::string path = temporary_folder() + "/prejoin-spill-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (file.get() < 0 || unlink(path.c_str()) != 0) throw spill_error("make a temporary file in");
  file_ = std::move(file);
}

Extent SpillFile::append(std::string_view bytes) {
  Extent extent{.size = bytes.size()};
  {
    const std::scoped_lock lock(mutex_);
    if (file_.get() < 0) open();
    extent.offset = std::exchange(size_, size_ + bytes.size());
  }
  if (!write_at(file_, extent.offset, bytes)) throw spill_error("write a temporary file in");
  return extent;
}

std::string_view SpillFile::read(Extent extent, std::string& buffer) const {
  if (!read_at(file_, extent, buffer)) throw spill_error("read a temporary file in");
  return buffer;
}

}  // namespace prejoin
