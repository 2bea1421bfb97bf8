#include "store/files/record_splitter.h"

#include <fmt/format.h>

#include "base/text.h"
#include "store/files/csv_rows.h"
#include "store/files/json_cursor.h"

namespace prejoin::files {

using Layout = Part::Layout;

RecordSplitter::RecordSplitter(Storage& storage, const Part& part, const Job& job)
    : part_(&part), stream_(storage, part.file, job), inside_(part.starts.empty() && part.layout != Layout::arrays) {}

bool RecordSplitter::next(Chunk& chunk) {
  chunk.records.clear();
  chunk.first_number = records_ + 1;
  while (inside_ || next_start_ < part_->starts.size()) {
    if (!inside_) stream_.skip_to(part_->starts[next_start_++] + (part_->layout == Layout::arrays ? 1 : 0));
    inside_ = true;
    if (part_->layout == Layout::lines) {
      cut_lines(chunk);
    } else if (part_->layout == Layout::csv) {
      cut_rows(chunk);
    } else {
      cut_values(chunk);
    }
    if (!chunk.records.empty()) {
      stream_.hand_over(chunk.buffer);
      return true;
    }
    if (inside_ && stream_.ended()) {
      if (!stream_.rest().empty() || part_->layout == Layout::arrays) throw stream_.truncated();
      inside_ = false;
    }
    if (inside_) stream_.fill();
  }
  if (part_->records.value_or(records_) != records_) {
    throw bad_input(fmt::format("{} holds {}, but should hold {}.", part_->file.name, count_of(records_, "item"),
                                with_commas(*part_->records)),
                    "Download or write the file again.");
  }
  return false;
}

void RecordSplitter::take(Chunk& chunk, std::size_t length) {
  if (chunk.records.empty()) chunk.first_offset = stream_.offset();
  chunk.records.emplace_back(stream_.rest().data(), length);
  stream_.consume(length);
  ++records_;
}

void RecordSplitter::cut_lines(Chunk& chunk) {
  for (std::string_view rest; !(rest = stream_.rest()).empty();) {
    if (rest.front() != '{' && json_space.contains(rest.front())) {
      stream_.consume(1);
      continue;
    }
    const std::size_t end = rest.find('\n');
    if (end == std::string_view::npos) {
      if (stream_.ended()) take(chunk, rest.size());
      return;
    }
    take(chunk, end);
    stream_.consume(1);
  }
}

// The commas of arrays were checked when the file was outlined.
void RecordSplitter::cut_values(Chunk& chunk) {
  while (true) {
    stream_.consume(std::min(stream_.rest().find_first_not_of(", \t\r\n"), stream_.rest().size()));
    if (part_->layout == Layout::arrays && stream_.rest().starts_with(']')) {
      inside_ = false;
      return;
    }
    const std::size_t length = json_value_length(stream_);
    if (length == 0) return;
    take(chunk, length);
  }
}

void RecordSplitter::cut_rows(Chunk& chunk) {
  while (const std::size_t length = csv_row_length(stream_.rest(), part_->separator, stream_.ended())) {
    if (is_blank_csv_row(stream_.rest().substr(0, length), part_->separator)) {
      stream_.consume(length);
    } else {
      take(chunk, length);
    }
  }
}

}  // namespace prejoin::files
