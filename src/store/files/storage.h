#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "store/dynamodb/s3.h"
#include "store/files/byte_source.h"

namespace prejoin::files {

struct DataFile {
  std::string path;
  std::string name = path;  // for messages
  std::string md5{};        // in base64, where a manifest gives it
};

// Files on disk, at s3:// and on standard input alike. `open` is thread-safe.
class Storage {
 public:
  explicit Storage(AwsOptions aws) : s3_(std::move(aws)) {}

  // The paths of the files in a folder at any depth, sorted; no list if the path is not a folder.
  std::optional<std::vector<std::string>> list(const std::string& path, const Job& job);
  // A file that can be read many times: what comes from a pipe is first kept in a private temporary file.
  DataFile file(const std::string& path, const Job& job);

  // Verifies the checksum, if there is one, on reaching the end.
  std::unique_ptr<ByteSource> open(const DataFile& file, const Job& job);
  // A small file, whole; nothing if it does not exist.
  std::optional<std::string> read_if_any(const DataFile& file, const Job& job);
  // "data.json, line 12". Reads the file again, which spares the readers counting lines. Throws if its checksum is
  // wrong, since that is then the real cause of any error.
  std::string place(const DataFile& file, std::uint64_t text_offset, const Job& job);

 private:
  S3 s3_;
  std::optional<TempFolder> spool_;
  std::size_t spooled_ = 0;
};

// Of a path or an s3:// address.
[[nodiscard]] std::string parent_of(std::string_view path);
[[nodiscard]] std::string_view last_part_of(std::string_view path);

}  // namespace prejoin::files
