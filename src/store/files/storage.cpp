#include "store/files/storage.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/output_file.h"

namespace prejoin::files {
namespace {

constexpr std::size_t copy_block_bytes = 256 << 10;
constexpr std::size_t largest_s3_request_bytes = 8 << 20;
constexpr std::size_t largest_manifest_bytes = 256 << 20;

class DiskSource : public ByteSource {
 public:
  DiskSource(Descriptor file, std::string name, const Job& job)
      : file_(std::move(file)), name_(std::move(name)), job_(&job) {
    if (file_.get() < 0) throw file_error("read", name_);
  }

  std::size_t read(char* buffer, std::size_t size) override {
    std::size_t filled = 0;
    while (filled < size) {
      job_->check_stop();
      const ssize_t got = ::read(file_.get(), buffer + filled, size - filled);
      if (got == 0) break;
      if (got < 0 && errno != EINTR) throw file_error("read", name_);
      filled += static_cast<std::size_t>(std::max<ssize_t>(got, 0));
    }
    return filled;
  }

 private:
  Descriptor file_;
  std::string name_;
  const Job* job_;
};

// Requests grow, so that a look at the start of a file is cheap and a whole file takes few.
class S3Source : public ByteSource {
 public:
  S3Source(S3& s3, std::string url, const Job& job) : s3_(&s3), url_(std::move(url)), job_(&job) {}

  std::size_t read(char* buffer, std::size_t size) override {
    std::size_t filled = 0;
    while (filled < size && (used_ < block_.size() || fetch())) {
      const std::size_t got = block_.copy(buffer + filled, size - filled, used_);
      used_ += got;
      filled += got;
    }
    return filled;
  }

 private:
  bool fetch() {
    if (ended_) return false;
    const std::size_t wanted = std::clamp(4 * block_.size(), copy_block_bytes, largest_s3_request_bytes);
    block_.resize(wanted);
    block_.resize(s3_->read_at(url_, offset_, block_.data(), wanted, *job_));
    offset_ += block_.size();
    used_ = 0;
    ended_ = block_.size() < wanted;
    return !block_.empty();
  }

  S3* s3_;
  std::string url_;
  const Job* job_;
  std::string block_;
  std::size_t used_ = 0;
  std::uint64_t offset_ = 0;
  bool ended_ = false;
};

template <typename Visit>
void for_each_block(ByteSource& source, Visit visit) {
  std::string block(copy_block_bytes, '\0');
  while (const std::size_t got = source.read(block.data(), block.size())) {
    if (!visit(std::string_view(block.data(), got))) return;
  }
}

std::optional<std::vector<std::string>> list_on_disk(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code failure;
  if (!fs::is_directory(path, failure)) return std::nullopt;
  std::vector<std::string> paths;
  for (fs::recursive_directory_iterator entry(path, failure), end; !failure && entry != end; entry.increment(failure)) {
    std::error_code dangling;
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(dangling)) {
      paths.push_back(entry->path().string());
    }
  }
  errno = failure.value();
  if (failure) throw file_error("list", path);
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

std::optional<std::vector<std::string>> Storage::list(const std::string& path, const Job& job) {
  if (!is_s3_url(path)) return path == "-" ? std::nullopt : list_on_disk(path);
  // Reading one named file needs no permission to list the bucket.
  if (path.ends_with(".json") || path.ends_with(".gz")) return std::nullopt;
  std::vector<std::string> urls;
  for (S3Object& object : s3_.list(path.ends_with('/') ? path : path + '/', job)) urls.push_back(std::move(object.url));
  if (urls.empty()) return std::nullopt;
  return urls;
}

DataFile Storage::file(const std::string& path, const Job& job) {
  const bool standard_input = path == "-";
  struct stat status{};
  if (is_s3_url(path)) return {.path = path};
  if (!standard_input && stat(path.c_str(), &status) != 0) throw file_error("read", path);
  if (S_ISREG(status.st_mode)) return {.path = path};

  if (!spool_) spool_.emplace();
  DataFile kept{.path = spool_->file(std::to_string(++spooled_)), .name = standard_input ? "standard input" : path};
  DiskSource pipe(Descriptor(standard_input ? dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)),
                  kept.name, job);
  OutputFile copy(kept.path);
  for_each_block(pipe, [&](std::string_view block) {
    copy.write(block);
    return true;
  });
  copy.finish();
  return kept;
}

std::unique_ptr<ByteSource> Storage::open(const DataFile& file, const Job& job) {
  std::unique_ptr<ByteSource> source;
  if (is_s3_url(file.path)) {
    source = std::make_unique<S3Source>(s3_, file.path, job);
  } else {
    source = std::make_unique<DiskSource>(Descriptor(::open(file.path.c_str(), O_RDONLY | O_CLOEXEC)), file.name, job);
  }
  return file.md5.empty() ? std::move(source) : checked(std::move(source), file.md5, file.name);
}

std::optional<std::string> Storage::read_if_any(const DataFile& file, const Job& job) {
  std::string text;
  try {
    for_each_block(*as_text(open(file, job), file.name).source, [&](std::string_view block) {
      if (text.append(block).size() <= largest_manifest_bytes) return true;
      throw bad_input(fmt::format("{} is too large to be a manifest.", file.name), "Download the export again.");
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;
    return std::nullopt;
  }
  return text;
}

std::string Storage::place(const DataFile& file, std::uint64_t text_offset, const Job& job) {
  if (!file.md5.empty()) for_each_block(*open(file, job), [](std::string_view /*block*/) { return true; });
  std::uint64_t feeds = 0;
  std::uint64_t returns = 0;
  for_each_block(*as_text(open(file, job), file.name).source, [&](std::string_view block) {
    block = block.substr(0, text_offset);
    feeds += static_cast<std::uint64_t>(std::ranges::count(block, '\n'));
    returns += static_cast<std::uint64_t>(std::ranges::count(block, '\r'));
    text_offset -= block.size();
    return text_offset > 0;
  });
  return fmt::format("{}, line {}", file.name, std::max(feeds, returns) + 1);
}

std::string parent_of(std::string_view path) {
  const std::string_view last = last_part_of(path);
  if (last == "." || last == "..") return std::string(path) + "/..";
  path = path.substr(0, static_cast<std::size_t>(last.data() - path.data()));
  return path.empty() ? "." : std::string(path.substr(0, std::max<std::size_t>(path.find_last_not_of('/') + 1, 1)));
}

std::string_view last_part_of(std::string_view path) {
  path = path.substr(0, path.find_last_not_of('/') + 1);
  return path.substr(path.rfind('/') + 1);
}

}  // namespace prejoin::files
