#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "store/files/part.h"
#include "store/files/text_stream.h"

namespace prejoin::files {

// Whole records, in a buffer that its worker reuses.
struct Chunk {
  std::string buffer;
  std::vector<std::string_view> records;
  std::uint64_t first_offset = 0;  // of records[0], in the file's text
  std::uint64_t first_number = 0;  // counting the part's records from 1

  [[nodiscard]] std::uint64_t offset_of(std::size_t record) const {
    return first_offset + static_cast<std::uint64_t>(records[record].data() - records.front().data());
  }
};

// Cuts a part into chunks that can be decoded apart. One thread at a time.
class RecordSplitter {
 public:
  RecordSplitter(Storage& storage, const Part& part, const Job& job);

  // False at the end, by when the checksum and the number of records have been verified.
  bool next(Chunk& chunk);

 private:
  void cut_lines(Chunk& chunk);
  void cut_values(Chunk& chunk);
  void cut_rows(Chunk& chunk);
  void take(Chunk& chunk, std::size_t length);

  const Part* part_;
  TextStream stream_;
  std::size_t next_start_ = 0;
  bool inside_;  // at a record, and not on the way to the next of Part::starts
  std::uint64_t records_ = 0;
};

}  // namespace prejoin::files
