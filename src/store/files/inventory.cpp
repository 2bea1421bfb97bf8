#include "store/files/inventory.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/text.h"
#include "store/files/foreign_formats.h"
#include "store/files/guessed_columns.h"
#include "store/files/json_cursor.h"
#include "store/files/outline.h"

namespace prejoin::files {
namespace {

using namespace std::string_view_literals;

struct FromArgument {
  std::string table;
  std::string path;
};

FromArgument split_argument(const std::string& argument) {
  const std::size_t equals = argument.find('=');
  std::error_code absent;
  if (equals == std::string::npos || argument.find('/') < equals || std::filesystem::exists(argument, absent)) {
    return {.table = "", .path = argument};
  }
  return {.table = argument.substr(0, equals), .path = argument.substr(equals + 1)};
}

// A CSV header can start with a bracket too, as in "[id],[name]".
bool starts_as_json(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(json_space), text.size()));
  if (!text.starts_with('[')) return text.starts_with('{');
  const std::size_t next = text.find_first_not_of(json_space, 1);
  return next == std::string_view::npos || "{]"sv.contains(text[next]);
}

std::vector<FileTable> outline_file(Storage& storage, const DataFile& file, const Job& job) {
  TextStream stream(storage, file, job);
  stream.fill();
  refuse_foreign_start(file, stream.rest());
  if (stream.ended() && stream.rest().find_first_not_of(json_space) == std::string_view::npos) {
    // Only gzip can prove that nothing was cut off.
    if (stream.compressed()) return {FileTable{.parts = {{.file = file, .shape = {Shape::Envelope::item}}}}};
    throw bad_input(fmt::format("{} is empty.", file.name), "Write it again; a table with no items is the text [].");
  }
  if (starts_as_yaml_schema(stream.rest())) return outline_yaml(file, stream, job);
  if (FileName(file.name).is_json() || starts_as_json(stream.rest())) return outline_json(storage, file, stream, job);
  return {outline_csv(storage, file, stream, job)};
}

std::string folder_name(const std::string& folder) {
  std::error_code failure;
  if (is_s3_url(folder)) return std::string(last_part_of(folder));
  return std::string(last_part_of(std::filesystem::weakly_canonical(folder, failure).string()));
}

class Inventory {
 public:
  Inventory(Storage& storage, const FileOptions& options, const Job& job)
      : storage_(&storage), options_(&options), job_(&job) {}

  std::map<std::string, FileTable> take() {
    for (const std::string& argument : options_->from) add_argument(split_argument(argument));
    std::map<std::string, FileTable> tables;
    for (auto& [name, exports] : exports_) merge(tables, name, outline_exports(*storage_, std::move(exports), *job_));
    const std::string only = only_table();
    for (Found& found : found_) {
      const std::string& name = !found.table.schema.name.empty() ? found.table.schema.name
                                : only.empty()                   ? found.fallback_name
                                                                 : only;
      const std::string deployed_name = deployed(name);
      merge(tables, deployed_name, std::move(found.table));
    }
    align_guessed_columns(*storage_, tables, *options_, *job_);
    for (const auto& [name, table] : tables) compare_export_with_table(*storage_, table, *job_);
    return tables;
  }

 private:
  struct Found {
    FileTable table;
    std::string fallback_name{};
  };

  void add_argument(const FromArgument& argument) {
    std::vector<Export> exports;
    std::vector<Found> found;
    if (const auto listing = storage_->list(argument.path, *job_)) {
      exports = exports_among(*listing);
      if (exports.empty()) found = dumps_among(*listing);
      if (exports.empty() && found.empty()) found = data_files_among(argument.path, *listing);
    } else if (last_part_of(argument.path).starts_with("manifest-") &&
               (argument.path.ends_with("-summary.json") || argument.path.ends_with("-files.json"))) {
      exports.push_back(read_export_summary(*storage_, parent_of(argument.path), *job_));
    } else {
      add_file(found, argument.path, argument.path == "-" ? "stdin" : FileName(argument.path).stem);
    }

    std::set<std::string> names;
    for (const Export& each : exports) names.insert(each.table_name);
    for (const Found& each : found) names.insert(each.table.schema.name);
    names.erase("");
    const std::string chosen = chosen_table(argument, names);
    const auto keep = [&](std::string& name) {
      if (argument.table.empty()) return true;
      return std::exchange(name, argument.table) == chosen || names.size() < 2;
    };
    for (Export& each : exports) {
      if (keep(each.table_name)) exports_[deployed(each.table_name)].push_back(std::move(each));
    }
    for (Found& each : found) {
      if (keep(each.table.schema.name) && is_new(each.table)) found_.push_back(std::move(each));
    }
  }

  // TABLE= renames a path's only table, and picks from several.
  [[nodiscard]] std::string chosen_table(const FromArgument& argument, const std::set<std::string>& names) const {
    if (argument.table.empty() || names.size() < 2 || names.contains(argument.table)) return argument.table;
    if (names.contains(deployed(argument.table))) return deployed(argument.table);
    throw bad_input(fmt::format("{} holds several tables, and none is {}.", argument.path, argument.table),
                    fmt::format("Name one of them: {}.", fmt::join(names, ", ")));
  }

  // A file that is named twice counts once.
  bool is_new(const FileTable& table) {
    if (table.parts.empty()) return true;
    std::error_code remote;
    const std::string& path = table.parts.front().file.path;
    const std::string real = std::filesystem::canonical(path, remote).string();
    return seen_.emplace(table.schema.name, remote ? path : real).second;
  }

  void add_file(std::vector<Found>& found, const std::string& path, const std::string& fallback_name) {
    for (FileTable& table : outline_file(*storage_, storage_->file(path, *job_), *job_)) {
      found.push_back({std::move(table), fallback_name});
    }
  }

  std::vector<Export> exports_among(const std::vector<std::string>& listing) {
    std::vector<Export> exports;
    std::string unfinished;
    for (const std::string& path : listing) {
      const std::string_view name = last_part_of(path);
      if (name == export_summary_name) exports.push_back(read_export_summary(*storage_, parent_of(path), *job_));
      if (name != "_started" && name != "manifest-files.json") continue;
      const std::string summary = fmt::format("{}{}", path.substr(0, path.size() - name.size()), export_summary_name);
      if (!std::ranges::binary_search(listing, summary)) unfinished = parent_of(path);
    }
    if (!unfinished.empty()) {
      throw bad_input(
          fmt::format("The export in {} has no {}, so it is not complete.", unfinished, export_summary_name),
          "Wait for it to finish and download all of it, or give the folder of a finished export.");
    }
    return exports;
  }

  // dynamodump writes TABLE/schema.json and TABLE/data/0001.json.
  std::vector<Found> dumps_among(const std::vector<std::string>& listing) {
    std::vector<Found> found;
    for (const std::string& schema : listing) {
      if (last_part_of(schema) != "schema.json") continue;
      const std::string data = schema.substr(0, schema.size() - "schema.json"sv.size()) + "data/";
      const auto is_page = [&](const std::string& path) { return path.starts_with(data) && path.ends_with(".json"); };
      if (std::ranges::none_of(listing, is_page)) continue;
      const std::size_t first = found.size();
      add_file(found, schema, "");
      for (const std::string& path : listing) {
        if (is_page(path)) add_file(found, path, "");
      }
      for (std::size_t at = first + 1; at < found.size(); ++at)
        found[at].table.schema.name = found[first].table.schema.name;
    }
    return found;
  }

  std::vector<Found> data_files_among(const std::string& folder, const std::vector<std::string>& listing) {
    std::vector<Found> found;
    for (const std::string& path : listing) {
      const FileName name(path);
      if (name.ending == "ion") throw ion_refusal(path);
      const bool nested = path.find('/', folder.size() + 1) != std::string::npos;
      if (!nested && (name.is_json() || name.is_csv())) add_file(found, path, name.stem);
    }
    // An export's data files have random names.
    for (Found& each : found) {
      const auto& parts = each.table.parts;
      const bool exported = !parts.empty() && parts.front().shape.envelope == Shape::Envelope::item;
      if (exported && parts.front().file.path.ends_with(".json.gz")) each.fallback_name = folder_name(folder);
    }
    if (!found.empty()) return found;
    throw Error(ErrorCode::not_found, fmt::format("{} holds no export, dump, JSON or CSV file.", folder),
                "Give the folder or the file that holds the items.");
  }

  // Where files that name no table go: to the rules' only table, or else to the only one that is merely described.
  [[nodiscard]] std::string only_table() const {
    if (!options_->tables.empty()) return options_->tables.size() == 1 ? options_->tables.front().alias : "";
    std::set<std::string> described;
    for (const Found& found : found_) {
      if (found.table.described_only) described.insert(found.table.schema.name);
    }
    for (const Found& found : found_) {
      if (!found.table.described_only) described.erase(found.table.schema.name);
    }
    return described.size() == 1 ? *described.begin() : "";
  }

  [[nodiscard]] std::string deployed(const std::string& name) const {
    for (const TableSettings& table : options_->tables) {
      if (table.alias == name && !table.name.empty()) return table.name;
    }
    return name;
  }

  static void merge(std::map<std::string, FileTable>& tables, const std::string& name, FileTable more) {
    more.schema.name = name;
    if (!tables.contains(name)) {
      tables[name] = std::move(more);
      return;
    }
    FileTable& table = tables[name];
    const std::uint64_t items = table.schema.item_count + more.schema.item_count;
    if (table.schema.key.empty() && !more.schema.key.empty()) table.schema = more.schema;
    table.schema.item_count = items;
    table.described_items = std::max(table.described_items, more.described_items);
    table.described_only = table.described_only && more.described_only;
    table.finished_scan = table.finished_scan || more.finished_scan;
    if (!more.unfinished_scan.empty()) table.unfinished_scan = more.unfinished_scan;
    const std::size_t layer = table.parts.empty() ? 0 : table.parts.back().layer + 1;
    for (Part& part : more.parts) {
      part.layer += layer;
      table.parts.push_back(std::move(part));
    }
  }

  Storage* storage_;
  const FileOptions* options_;
  const Job* job_;
  std::map<std::string, std::vector<Export>> exports_;
  std::vector<Found> found_;
  std::set<std::pair<std::string, std::string>> seen_;
};

}  // namespace

std::map<std::string, FileTable> take_inventory(Storage& storage, const FileOptions& options, const Job& job) {
  return Inventory(storage, options, job).take();
}

}  // namespace prejoin::files
