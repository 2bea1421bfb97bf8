#pragma once
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "audit/scope.h"
#include "base/file.h"

// A scan saved as it goes: the form of both a checkpoint and a shard's partial file. After a line with the format's
// name and version come frames, each with its sizes and a CRC: the header, any number of pages, and the end.
namespace prejoin {

struct ScanHeader {
  Value subject;  // from scan_subject()
  Seconds began = 0;
  std::size_t shard = 0;
  std::size_t shards = 1;
  std::string run{};
  bool whole_items = false;
};

// All that must be the same for a saved scan to stand in for a new one, as a map from what to call each part.
[[nodiscard]] Value scan_subject(const AuditScope& scope);

struct SavedPage {
  std::size_t table = 0;  // AuditedTable::index
  std::uint64_t items_read = 0;
  ScanCursor cursor{};
  std::string_view members{};  // packed items: those of the page that fit an entity's patterns
};

class ScanWriter {
 public:
  // Replaces the file with one that only its owner can read.
  ScanWriter(std::string path, const ScanHeader& header, bool compress);
  // Goes on from ScanReader::sound_bytes().
  ScanWriter(std::string path, std::uint64_t sound_bytes);

  // Thread-safe.
  void add(const SavedPage& page);
  // Marks the scan complete, and flushes it to the disk.
  void finish(Seconds now);

 private:
  void add_frame(const Value& content);
  void append(std::string_view bytes);

  std::string path_;
  Descriptor file_;
  bool compress_ = false;
  std::mutex mutex_;
  std::uint64_t size_;
};

class ScanReader {
 public:
  // Throws Error for a file of another kind or version.
  explicit ScanReader(std::string path);

  [[nodiscard]] const ScanHeader& header() const { return header_; }
  // Valid until the next call. Nothing at the end, or at the first frame that is cut short or damaged.
  std::optional<SavedPage> next();
  // When the scan was finished, once next() has come that far.
  [[nodiscard]] std::optional<Seconds> ended() const { return ended_; }
  [[nodiscard]] std::uint64_t sound_bytes() const { return offset_; }

 private:
  ValueView next_frame();

  std::string path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
  std::uint64_t offset_ = 0;
  ScanHeader header_;
  std::optional<Seconds> ended_;
  std::string stored_;
  std::string content_;
};

}  // namespace prejoin
