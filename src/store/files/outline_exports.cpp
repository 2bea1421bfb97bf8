#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "store/files/outline.h"
#include "value/json.h"

namespace prejoin::files {
namespace {

constexpr const char* download_again = "Download the whole export again.";

std::string read_manifest(Storage& storage, const std::string& folder, std::string_view stem, const Job& job) {
  DataFile file{.path = fmt::format("{}/{}.json", folder, stem)};
  // The service writes .md5; its documentation says .checksum.
  for (const std::string_view ending : {"md5", "checksum"}) {
    const auto checksum = storage.read_if_any({.path = fmt::format("{}/{}.{}", folder, stem, ending)}, job);
    if (!checksum) continue;
    file.md5 = checksum->substr(0, checksum->find_first_of(" \r\n"));
    break;
  }
  if (auto text = storage.read_if_any(file, job)) return std::move(*text);
  throw Error(ErrorCode::not_found, fmt::format("The export has no {}.", file.name), download_again);
}

Value manifest_object(std::string_view json, const std::string& place) {
  try {
    return parse_plain_json(json);
  } catch (const Error& error) {
    throw bad_input(error.cause(), download_again).at(place);
  }
}

std::uint64_t manifest_count(ValueView number) {
  return static_cast<std::uint64_t>(std::clamp(number.to_double(), 0.0, 1e18));
}

// Only the last part of the key is used, so a manifest cannot point outside its export.
std::string data_file_path(const Export& from, std::string_view key) {
  std::string own = fmt::format("{}/data/{}", from.folder, last_part_of(key));
  const std::string key_folder = parent_of(parent_of(key));
  std::error_code absent;
  if (last_part_of(key_folder) != "AWSDynamoDB" || std::filesystem::exists(own, absent)) return own;
  return fmt::format("{}/data/{}", parent_of(from.folder), last_part_of(key));
}

void add_data_files(Storage& storage, const Export& from, std::size_t layer, FileTable& table, const Job& job) {
  if (from.format == "ION") throw ion_refusal(from.folder);
  const std::string place = from.folder + "/manifest-files.json";
  const std::string manifest = read_manifest(storage, from.folder, "manifest-files", job);
  std::uint64_t listed = 0;
  for (std::string_view rest = manifest; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    const Value entry = manifest_object(line, place);
    if (!entry["dataFileS3Key"].is(Type::string) || !entry["itemCount"].is(Type::number)) {
      throw bad_input(fmt::format("{} has a line with no dataFileS3Key or itemCount.", place), download_again);
    }
    Part part{.file = {.path = data_file_path(from, entry["dataFileS3Key"].text())}, .exported = true, .layer = layer};
    part.file.md5 = entry["md5Checksum"].text();
    part.shape.envelope = from.incremental ? Shape::Envelope::change : Shape::Envelope::item;
    part.records = manifest_count(entry["itemCount"]);
    std::error_code absent;
    if (!is_s3_url(part.file.path) && !std::filesystem::exists(part.file.path, absent)) {
      throw Error(ErrorCode::not_found, fmt::format("The export lacks {}, which its manifest lists.", part.file.name),
                  download_again);
    }
    listed += *part.records;
    table.parts.push_back(std::move(part));
  }
  if (listed != from.item_count) {
    throw bad_input(fmt::format("{} lists {}, but the export's summary says {}.", place, count_of(listed, "item"),
                                with_commas(from.item_count)),
                    download_again);
  }
}

}  // namespace

Export read_export_summary(Storage& storage, const std::string& folder, const Job& job) {
  const std::string place = fmt::format("{}/{}", folder, export_summary_name);
  const Value summary = manifest_object(read_manifest(storage, folder, "manifest-summary", job), place);
  const auto text = [&](std::string_view name) {
    return std::string(summary[name].is(Type::string) ? summary[name].text() : "");
  };
  if (text("tableArn").empty() || !summary["itemCount"].is(Type::number)) {
    throw bad_input(fmt::format("{} has no tableArn or itemCount.", place), download_again);
  }
  const bool incremental = text("exportType") == "INCREMENTAL_EXPORT";
  return {.folder = folder,
          .table_name = std::string(last_part_of(summary["tableArn"].text())),
          .table_id = text("tableId"),
          .table_arn = text("tableArn"),
          .incremental = incremental,
          .from_time = text("exportFromTime"),
          .to_time = text(incremental ? "exportToTime" : "exportTime"),
          .item_count = manifest_count(summary["itemCount"]),
          .size_bytes = manifest_count(summary["billedSizeBytes"]),
          .format = text("outputFormat")};
}

FileTable outline_exports(Storage& storage, std::vector<Export> exports, const Job& job) {
  std::ranges::stable_sort(exports, {}, [](const Export& each) { return std::tie(each.from_time, each.to_time); });
  const Export* full = nullptr;
  for (const Export& each : exports) {
    if (each.table_id != exports.front().table_id || each.table_arn != exports.front().table_arn) {
      throw bad_input(fmt::format("{} and {} are exports of different tables.", exports.front().folder, each.folder),
                      "Give the folders of one table's exports.");
    }
    if (each.incremental) continue;
    if (full != nullptr && full->folder != each.folder) {
      job.progress().note(fmt::format("Leaving out {}: there is a newer full export.", full->folder));
    }
    full = &each;
  }
  if (full == nullptr) {
    throw bad_input(fmt::format("{} is an incremental export: it holds only the items that changed since {}.",
                                exports.front().folder, exports.front().from_time),
                    "Give the full export before it too, or the folder that holds both.");
  }

  FileTable table{.schema = {.name = full->table_name, .arn = full->table_arn}};
  table.schema.item_count = full->item_count;
  table.schema.size_bytes = full->size_bytes;
  std::size_t layer = 0;
  add_data_files(storage, *full, layer, table, job);
  std::string reached = full->to_time;
  for (const Export& each : exports) {
    if (!each.incremental || each.to_time <= reached) continue;
    if (each.from_time > reached) {
      throw bad_input(fmt::format("No export holds the changes from {} to {}, when {} starts.", reached, each.from_time,
                                  each.folder),
                      "Add the incremental export for that time, or give only the exports before it.");
    }
    add_data_files(storage, each, ++layer, table, job);
    reached = each.to_time;
  }
  return table;
}

Error ion_refusal(const std::string& name) {
  return bad_input(fmt::format("{} is in Amazon Ion, which prejoin does not read.", name),
                   "Export as JSON: aws dynamodb export-table-to-point-in-time --export-format DYNAMODB_JSON ...");
}

}  // namespace prejoin::files
