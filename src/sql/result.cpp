#include "sql/result.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/csv_writer.h"
#include "base/output_file.h"
#include "base/parallel.h"
#include "sql/cells.h"
#include "sql/database.h"
#include "sql/tokens.h"

namespace prejoin::sql {
namespace {

constexpr std::size_t piece_bytes = 4 << 20;

std::string unused_name(const std::string& name, std::set<std::string>& used) {
  std::string candidate = name;
  for (int copy = 1; !used.insert(candidate).second; ++copy) candidate = fmt::format("{}_{}", name, copy);
  return candidate;
}

}  // namespace

Result::Result(std::unique_ptr<Database> database, std::vector<std::string> names, std::vector<std::string> marks)
    : database_(std::move(database)), marks_(std::move(marks)) {
  const Connection& connection = database_->main();
  Answer empty = connection.ask("FROM result LIMIT 0");
  std::set<std::string> used;
  connection.ask("SELECT column_name, column_type FROM (DESCRIBE result)").each_row([&](std::span<const Cell> row) {
    const std::size_t index = columns_.size();
    const LogicalType type = empty.type(index);
    const Column& column =
        columns_.emplace_back(unused_name(unmarked(index < names.size() ? names[index] : *row[0]), used),
                              std::string(*row[1]), kind_of(type.get()));
    const std::string stored = fmt::format("#{}", index + 1);
    const std::string_view separator = index == 0 ? "" : ", ";
    readable_columns_.append(separator).append(is_readable(type.get())             ? stored
                                               : column.kind == Column::Kind::json ? "to_json(" + stored + ")"
                                                                                   : stored + "::VARCHAR");
    // Parquet has no such integer, and DuckDB would write a double.
    std::string exact = " " + column.type;
    replace_all(exact, " HUGEINT", " DECIMAL(38,0)");
    parquet_columns_ += fmt::format("{}{}{} AS {}", separator, stored,
                                    column.type.contains("HUGEINT") ? "::" + exact : "", quoted_name(column.name));
    if (folded(*row[0]) == "rowid") connection.ask("ALTER TABLE result RENAME rowid TO \"␟rowid\"");
  });
  connection.ask("SELECT count(*) FROM result").each_row([&](std::span<const Cell> row) {
    row_count_ = std::stoull(std::string(*row[0]));
  });
}

Result::~Result() = default;

std::string Result::unmarked(std::string_view text) const {
  std::string plain(text);
  for (const std::string& mark : marks_) replace_all(plain, mark, "");
  return plain;
}

void Result::rows(std::uint64_t offset, std::uint64_t count, const RowSink& sink) const {
  if (offset >= row_count_) return;
  const std::uint64_t end = offset + std::min(count, row_count_ - offset);
  const RowSink without_marks = [&](std::span<const Cell> cells) {
    std::vector<std::string> texts(cells.size());
    std::vector<Cell> plain(cells.size());
    for (std::size_t at = 0; at < cells.size(); ++at) {
      if (cells[at]) plain[at] = texts[at] = unmarked(*cells[at]);
    }
    sink(plain);
  };
  database_->connect()
      .ask(fmt::format("SELECT {} FROM result WHERE rowid >= {} AND rowid < {}", readable_columns_, offset, end))
      .each_row(marks_.empty() ? sink : without_marks);
}

std::string Result::text_of_rows(Format format, std::uint64_t offset, std::uint64_t count) const {
  std::string text;
  if (format == Format::csv) {
    CsvWriter csv(text);
    rows(offset, count, [&](std::span<const Cell> cells) {
      for (const Cell& cell : cells) cell && cell->empty() ? csv.quoted_cell("") : csv.cell(cell.value_or(""));
      csv.end_row();
    });
    return text;
  }
  std::vector<std::string> keys;
  for (const Column& column : columns_) {
    append_json_string(keys.emplace_back(keys.empty() ? "{" : ","), column.name);
    keys.back() += ':';
  }
  rows(offset, count, [&](std::span<const Cell> cells) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      JsonWriter json(text += keys[column]);
      write_cell(json, columns_[column].kind, cells[column]);
    }
    text += format == Format::json && ++offset < row_count_ ? "},\n" : "}\n";
  });
  return text;
}

void Result::write(Format format, const std::function<void(std::string_view)>& sink, const Job& job) const {
  if (format == Format::parquet) {
    write_parquet(sink, job);
    return;
  }
  if (format == Format::json) sink("[\n");
  if (format == Format::csv) {
    std::string header;
    CsvWriter csv(header);
    for (const Column& column : columns_) csv.cell(column.name);
    csv.end_row();
    sink(header);
  }
  // The pieces grow for as long as the rows prove small.
  std::uint64_t piece_rows = 64;
  for (std::uint64_t offset = 0; offset < row_count_;) {
    job.check_stop();
    std::vector<std::string> pieces(
        std::min<std::uint64_t>(worker_count(), (row_count_ - offset - 1) / piece_rows + 1));
    run_in_parallel(pieces.size(), [&](std::size_t piece, std::size_t /*worker*/) {
      pieces[piece] = text_of_rows(format, offset + piece * piece_rows, piece_rows);
    });
    for (const std::string& piece : pieces) sink(piece);
    offset += pieces.size() * piece_rows;
    piece_rows = std::clamp<std::uint64_t>(piece_rows * piece_bytes / (pieces.front().size() + 1), 1,
                                           std::min<std::uint64_t>(piece_rows * 8, 65'536));
  }
  if (format == Format::json) sink("]\n");
}

void Result::write_parquet(const std::function<void(std::string_view)>& sink, const Job& job) const {
  static std::atomic<std::uint64_t> files = 0;
  const std::string path = database_->folder().file(fmt::format("{}.parquet", files++));
  // Each thread holds a whole row group in memory.
  constexpr std::size_t sampled_rows = 256;
  const std::size_t row_bytes = text_of_rows(Format::csv, row_count_ / 2, sampled_rows).size() / sampled_rows + 1;
  const std::size_t group_rows = std::clamp<std::size_t>(piece_bytes / row_bytes, 2048, 122'880);
  database_->connect().run(fmt::format("COPY (SELECT {} FROM result) TO {} (FORMAT parquet, ROW_GROUP_SIZE {})",
                                       parquet_columns_, quoted_text(path), group_rows),
                           job);
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  ::unlink(path.c_str());
  std::string buffer(piece_bytes, '\0');
  for (ssize_t size = 0; (size = ::read(file.get(), buffer.data(), buffer.size())) != 0;) {
    if (size < 0) throw file_error("read", path);
    job.check_stop();
    sink(std::string_view(buffer).substr(0, static_cast<std::size_t>(size)));
  }
}

void Result::write_file(Format format, const std::string& path, const Job& job) const {
  OutputFile file(path);
  write(format, [&](std::string_view piece) { file.write(piece); }, job);
  file.finish();
}

}  // namespace prejoin::sql
