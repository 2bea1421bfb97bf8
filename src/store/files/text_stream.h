#pragma once
#include <cstdint>
#include <string>
#include <string_view>

#include "store/files/storage.h"

namespace prejoin::files {

// The longest line, CSV row or array element. A 400 KB item takes at most about 3 MB of compact JSON.
constexpr std::size_t max_record_bytes = 16 << 20;
// This many bytes may be read past the end of any text in a stream, as simdjson needs.
constexpr std::size_t record_padding = 64;

// A sliding window on a file's text.
class TextStream {
 public:
  TextStream(Storage& storage, const DataFile& file, const Job& job);

  // What has been read and not consumed. Views of it last until the next fill.
  [[nodiscard]] std::string_view rest() const { return {buffer_.data() + begin_, end_ - begin_}; }
  // Whether rest() reaches the end of the file.
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] bool compressed() const { return text_.compressed; }
  // Of rest(), in the file's text.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }

  void consume(std::size_t size) {
    begin_ += size;
    offset_ += size;
  }
  // Adds to rest(); false at the end. Throws Error once rest() is longer than any record may be.
  bool fill();
  void skip_to(std::uint64_t offset);
  // Trades buffers, so that views of the consumed text stay valid for as long as `spare` is left alone.
  void hand_over(std::string& spare);

  // An error at the start of rest().
  [[nodiscard]] Error error(std::string cause, std::string next_step) const;
  [[nodiscard]] Error truncated() const;

 private:
  Storage* storage_;
  const DataFile* file_;
  const Job* job_;
  Text text_;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint64_t offset_ = 0;
  bool ended_ = false;
};

}  // namespace prejoin::files
