#include "audit/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

namespace prejoin {
namespace {

std::string spill_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

Error spill_error(std::string_view action) {
  return {ErrorCode::unavailable, file_error(action, spill_folder()).cause(),
          "Point TMPDIR at a folder with room for the attributes that the rules read."};
}

}  // namespace

bool write_at(const Descriptor& file, std::uint64_t offset, std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(file.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) done += count;
  }
  return true;
}

bool read_at(const Descriptor& file, SpillFile::Extent extent, std::string& buffer) {
  buffer.resize_and_overwrite(extent.size, [&](char* bytes, std::size_t /*capacity*/) {
    std::size_t done = 0;
    while (done < extent.size) {
      const ssize_t count =
          pread(file.get(), bytes + done, extent.size - done, static_cast<off_t>(extent.offset + done));
      if (count == 0 || (count < 0 && errno != EINTR)) break;
      if (count > 0) done += count;
    }
    return done;
  });
  return buffer.size() == extent.size;
}

void SpillFile::open() {
  std::string path = spill_folder() + "/prejoin-spill-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (file.get() < 0 || unlink(path.c_str()) != 0) throw spill_error("make a temporary file in");
  file_ = std::move(file);
}

SpillFile::Extent SpillFile::append(std::string_view bytes) {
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
