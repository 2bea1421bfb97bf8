#include "store/files/text_stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace prejoin::files {
namespace {

// Small enough that text is still in the processor's cache when it is parsed.
constexpr std::size_t text_block_bytes = 128 << 10;

void make_room(std::string& buffer, std::size_t size) {
  if (buffer.size() < size + record_padding) buffer.resize(size + record_padding);
}

}  // namespace

TextStream::TextStream(Storage& storage, const DataFile& file, const Job& job)
    : storage_(&storage), file_(&file), job_(&job), text_(as_text(storage.open(file, job), file.name)) {}

bool TextStream::fill() {
  if (ended_) return false;
  const std::size_t kept = end_ - begin_;
  if (kept > max_record_bytes) {
    throw error(fmt::format("This line or value is longer than {} MB, the limit.", max_record_bytes >> 20),
                "Look for a quote or bracket that is never closed; an item holds at most 400 KB.");
  }
  // Doubling keeps the search for the end of a long record linear.
  const std::size_t wanted = std::min(std::max(text_block_bytes, kept), max_record_bytes + 1 - kept);
  std::memmove(buffer_.data(), buffer_.data() + begin_, kept);
  make_room(buffer_, kept + wanted);
  const std::size_t got = text_.source->read(buffer_.data() + kept, wanted);
  begin_ = 0;
  end_ = kept + got;
  ended_ = got < wanted;
  return got > 0;
}

void TextStream::skip_to(std::uint64_t offset) {
  while (offset_ < offset) {
    if (rest().empty() && !fill()) throw truncated();
    consume(std::min<std::uint64_t>(rest().size(), offset - offset_));
  }
}

void TextStream::hand_over(std::string& spare) {
  make_room(spare, rest().size());
  end_ = rest().copy(spare.data(), rest().size());
  begin_ = 0;
  buffer_.swap(spare);
}

Error TextStream::error(std::string cause, std::string next_step) const {
  return bad_input(std::move(cause), std::move(next_step)).at(storage_->place(*file_, offset_, *job_));
}

Error TextStream::truncated() const {
  return error("The file is truncated: it ends in the middle of its data.", "Download or write the file again.");
}

}  // namespace prejoin::files
