#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "store/files/csv_rows.h"
#include "store/files/csv_values.h"
#include "store/files/outline.h"
#include "store/files/record_splitter.h"

namespace prejoin::files {
namespace {

constexpr std::size_t rows_to_judge_by = 60;

struct SampleRow {
  std::string_view text;
  std::size_t cells = 0;
  std::size_t filled = 0;
  bool after_blank = false;
};

// The first rows of a file under one separator.
struct RowSample {
  char separator;
  std::vector<SampleRow> rows{};
  std::size_t width = 0;  // the most common
  std::size_t rows_of_width = 0;
};

RowSample sample_rows(const TextStream& stream, char separator) {
  RowSample sample{.separator = separator};
  CsvCells splitter(separator);
  std::map<std::size_t, std::size_t> widths;
  bool after_blank = false;
  for (std::string_view text = stream.rest(); sample.rows.size() < rows_to_judge_by;) {
    SampleRow row{.text = text.substr(0, csv_row_length(text, separator, stream.ended())), .after_blank = after_blank};
    if (row.text.empty()) break;
    text.remove_prefix(row.text.size());
    if (row.text.ends_with('\r') && text.starts_with('\n')) text.remove_prefix(1);
    after_blank = is_blank_csv_row(row.text, separator);
    if (after_blank) continue;
    try {
      for (const std::string_view cell : splitter.split(row.text)) {
        ++row.cells;
        if (!without_outer_space(cell).empty()) ++row.filled;
      }
    } catch (const Error&) {
      row.cells = 0;  // Likely the wrong separator; if not, the full pass names the line.
      row.filled = std::string_view::npos;
    }
    ++widths[row.cells];
    sample.rows.push_back(row);
  }
  for (const auto& [width, rows] : widths) {
    if (rows >= sample.rows_of_width) std::tie(sample.width, sample.rows_of_width) = std::pair(width, rows);
  }
  return sample;
}

// Above the header may stand rows of one cell, or a block of narrow ones with a blank row under it.
std::size_t header_position(const RowSample& sample) {
  std::size_t header = 0;
  if (sample.width < 2) return header;
  for (std::size_t at = 1; at < sample.rows.size(); ++at) {
    const SampleRow& above = sample.rows[at - 1];
    if (above.filled > 1 && (above.filled >= sample.width || above.filled > 2)) break;
    const bool lone_cell = header == at - 1 && above.filled == 1;
    if (lone_cell || (sample.rows[at].after_blank && sample.rows[at].filled > above.filled)) header = at;
  }
  // Every row has one cell and a trailing separator.
  return sample.rows[header].filled == 1 ? 0 : header;
}

RowSample sample_with_best_separator(TextStream& stream) {
  // Excel's way to say it.
  if (stream.rest().starts_with("sep=") && stream.rest().find_first_of("\r\n") == 5) {
    const char separator = stream.rest()[4];
    stream.consume(6);
    return sample_rows(stream, separator);
  }
  const auto merit = [](const RowSample& sample) {
    const bool fits = sample.width > 1 && 2 * sample.rows_of_width >= sample.rows.size();
    return fits ? std::pair(sample.rows_of_width, sample.width) : std::pair<std::size_t, std::size_t>();
  };
  RowSample best = sample_rows(stream, ',');
  for (const char separator : {';', '\t', '|'}) {
    RowSample other = sample_rows(stream, separator);
    if (merit(other) > merit(best)) best = std::move(other);
  }
  return best;
}

// "tags (SS)" or "tags".
CsvColumn column_headed(std::string_view heading) {
  heading = without_outer_space(heading);
  const std::size_t open = heading.rfind(" (");
  if (open != std::string_view::npos && heading.ends_with(')')) {
    if (const auto type = type_named(heading.substr(open + 2, heading.size() - open - 3))) {
      return {.name = std::string(heading.substr(0, open)), .type = *type, .declared = true};
    }
  }
  return {.name = std::string(heading)};
}

void require_utf8(std::string_view row) {
  if (!is_utf8(row)) throw bad_input("The text is not UTF-8.", "Save the file as UTF-8 (in Excel: CSV UTF-8).");
}

// One name may head several columns if each declares another type.
std::vector<CsvColumn> header_columns(std::string_view header, char separator) {
  require_utf8(header);
  std::vector<CsvColumn> columns;
  std::map<std::string, std::set<Type>> headed;
  CsvCells splitter(separator);
  for (const std::string_view heading : splitter.split(header)) {
    const CsvColumn& column = columns.emplace_back(column_headed(heading));
    std::set<Type>& types = headed[column.name];
    const bool repeated = !types.insert(column.type).second || (types.size() > 1 && types.contains(Type::absent));
    if (repeated && !column.name.empty()) {
      throw bad_input(fmt::format("Two columns are headed \"{}\".", column.name),
                      "Rename one. The first row must name the attributes.");
    }
  }
  while (!columns.empty() && columns.back().name.empty()) columns.pop_back();
  return columns;
}

// What the cells of a column with no declared type look like.
struct ColumnLooks {
  std::uint64_t numbers = 0;
  std::uint64_t texts = 0;
  std::uint64_t comma_numbers = 0;  // among the texts, such as 1,5 and 1.234,5
  std::string first_text{};

  void add(std::string_view cell) {
    if (cell.empty()) return;
    const Type look = look_of(cell);
    if (look == Type::number) ++numbers;
    if (look != Type::string) return;
    if (texts++ == 0) first_text = cell.substr(0, 40);
    const bool numeric = cell.find_first_not_of("-0123456789,. ") == std::string_view::npos;
    if (numeric && std::ranges::count(cell, ',') == 1 && !cell.contains(", ")) ++comma_numbers;
  }
};

void check_row(const std::vector<std::string_view>& cells, const std::vector<CsvColumn>& columns) {
  if (cells.size() < columns.size()) {
    throw bad_input(fmt::format("This row has {}, and the header has {}: the file may be truncated.",
                                count_of(cells.size(), "cell"), columns.size()),
                    "Give every row a cell for each column, and remove any text below the table.");
  }
  for (std::size_t at = 0; at < cells.size(); ++at) {
    if ((at < columns.size() && !columns[at].name.empty()) || without_outer_space(cells[at]).empty()) continue;
    throw bad_input(fmt::format("Cell {} has no heading above it.", at + 1),
                    "Name every column in the first row, and put quotes around a cell that holds the separator.");
  }
}

// Checks every row. One cell of plain text makes its whole column text, so that postcodes all have one type.
void infer_column_types(Storage& storage, Part& part, const Job& job) {
  std::vector<ColumnLooks> looks(part.columns.size());
  RecordSplitter rows(storage, part, job);
  CsvCells splitter(part.separator, part.spaced);
  std::uint64_t count = 0;
  for (Chunk chunk; rows.next(chunk); count += chunk.records.size()) {
    for (std::size_t row = 0; row < chunk.records.size(); ++row) {
      try {
        require_utf8(chunk.records[row]);
        const std::vector<std::string_view>& cells = splitter.split(chunk.records[row]);
        check_row(cells, part.columns);
        for (std::size_t at = 0; at < looks.size(); ++at) looks[at].add(cells[at]);
      } catch (const Error& error) {
        throw error.at(storage.place(part.file, chunk.offset_of(row), job));
      }
    }
  }
  part.records = count;
  for (std::size_t at = 0; at < looks.size(); ++at) {
    CsvColumn& column = part.columns[at];
    if (column.declared || looks[at].texts == 0) continue;
    column.type = Type::string;
    if (looks[at].comma_numbers < looks[at].texts || part.separator == ',') {
      if (looks[at].numbers <= looks[at].texts) continue;
      job.progress().note(fmt::format("{}: column {} is read as text, because it holds \"{}\" among its numbers.",
                                      part.file.name, column.name, looks[at].first_text));
      continue;
    }
    throw bad_input(fmt::format("{}: column {} holds {}, which could be a number with a decimal comma, or text.",
                                part.file.name, column.name, looks[at].first_text),
                    fmt::format("Write numbers with a point, or head the column \"{} (S)\" for text.", column.name));
  }
}

}  // namespace

FileTable outline_csv(Storage& storage, const DataFile& file, TextStream& stream, const Job& job) {
  while (sample_rows(stream, ',').rows.size() < 2 && stream.fill()) {
  }
  const RowSample sample = sample_with_best_separator(stream);
  if (sample.rows.empty()) throw stream.error("There is no complete row here.", "Start the file with a header row.");
  const std::size_t position = header_position(sample);
  const std::string_view header = sample.rows[position].text;
  stream.consume(static_cast<std::size_t>(header.data() - stream.rest().data()));
  if (position > 0) {
    job.progress().note(fmt::format("{}: passing over {} above the header.", file.name, count_of(position, "row")));
  }

  Part part{.file = file, .layout = Part::Layout::csv, .starts = {stream.offset() + header.size()}};
  part.separator = sample.separator;
  part.spaced = header.contains(std::string{part.separator, ' '}) && !header.contains('"');
  try {
    part.columns = header_columns(header, part.separator);
  } catch (const Error& error) {
    throw stream.error(error.cause(), error.next_step());
  }
  infer_column_types(storage, part, job);
  FileTable table;
  table.schema.item_count = *part.records;
  table.parts.push_back(std::move(part));
  return table;
}

}  // namespace prejoin::files
