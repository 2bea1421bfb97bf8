#include "base/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

namespace prejoin {

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat existing{};
  const bool exists = ::stat(path_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    if (exists) path_ = std::filesystem::canonical(path_);  // a link goes on pointing at it
    // Not the process id, which in a container is the same as that of a run that was killed.
    draft_ = fmt::format("{}.{:08x}.partial", path_, std::random_device()());
    replaces_ = exists;
    file_ =
        Descriptor(::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? existing.st_mode : 0666));
  }
  if (file_.get() < 0) throw file_error("write", path_);
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw file_error("write", path_);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void OutputFile::finish() {
  // Otherwise a power cut could leave neither the old file nor the new.
  if (replaces_ && ::fsync(file_.get()) != 0) throw file_error("write", path_);
  if (!draft_.empty() && std::rename(draft_.c_str(), path_.c_str()) != 0) throw file_error("write", path_);
  draft_.clear();
}

}  // namespace prejoin
