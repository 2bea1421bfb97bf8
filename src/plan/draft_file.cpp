#include "plan/draft_file.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "plan/format.h"

namespace prejoin {
namespace {

bool has_content(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && (status.st_size > 0 || !S_ISREG(status.st_mode));
}

// Whether the file there is a plan that could still undo something. Throws if it is no plan.
bool could_undo(const std::string& path) {
  if (!has_content(path)) return false;
  try {
    const sqlite::Database old(path, plan_format, sqlite::Database::Open::existing);
    return old.prepare("SELECT 1 FROM journal WHERE state IN (3, 4, 7) LIMIT 1").next();
  } catch (const Error& error) {
    throw Error(ErrorCode::refused, error.cause() + " It was left as it is.", "Name another file, or remove that one.");
  }
}

std::string kept_path(const std::string& path, int number) { return fmt::format("{}.{}", path, number); }

}  // namespace

std::string kept_for_undo(const std::string& path) {
  std::string latest;
  for (int number = 1; has_content(kept_path(path, number)); ++number) {
    try {
      if (could_undo(kept_path(path, number))) latest = kept_path(path, number);
    } catch (const Error&) {
      continue;  // some other file has the name
    }
  }
  return latest;
}

DraftFile::DraftFile(std::string final_path)
    : final_path_(std::move(final_path)), path_(final_path_ + ".draft-XXXXXX") {
  could_undo(final_path_);
  if (const Descriptor file(mkstemp(path_.data())); file.get() < 0) throw file_error("write", final_path_);
}

DraftFile::~DraftFile() { unlink(path_.c_str()); }

void DraftFile::publish(Progress& progress) const {
  const std::optional<FileLock> lock = has_content(final_path_) ? std::optional(lock_plan(final_path_)) : std::nullopt;
  if (could_undo(final_path_)) {
    std::string kept;
    for (int number = 1; kept.empty() || has_content(kept); ++number) kept = kept_path(final_path_, number);
    if (std::rename(final_path_.c_str(), kept.c_str()) != 0) throw file_error("rename", final_path_);
    progress.note(fmt::format("The earlier {} has been applied, so it is kept as {} for undo.", final_path_, kept));
  }
  // SQLite would roll another file's leftover journal back into this one.
  unlink((final_path_ + "-journal").c_str());
  if (std::rename(path_.c_str(), final_path_.c_str()) != 0) throw file_error("write", final_path_);
}

}  // namespace prejoin
