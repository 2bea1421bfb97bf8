#pragma once
#include <algorithm>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include "audit/audit.h"
#include "base/file.h"
#include "rules/load.h"
#include "store/files/file_reader.h"
#include "store/local/local_store.h"
#include "support/manual_clock.h"
#include "support/values.h"

namespace prejoin {

// Table `t`, keyed by PK and SK, with an index on `owner`.
inline TableSchema audited_schema() {
  return {.name = "t",
          .key = {.partition = {{"PK", Type::string}}, .sort = {{"SK", Type::string}}},
          .indexes = {{.name = "byOwner", .key = {.partition = {{"owner", Type::string}}}}}};
}

// Rules bound to some data, and audits of it.
class AuditRig {
 public:
  enum class On { local_store, files };
  static constexpr std::size_t data_files = 3;

  AuditRig(const std::string& yaml, const std::vector<Item>& items, On on) : rules_(parse_rules(yaml, "rules.yaml")) {
    if (on == On::files) {
      std::vector<std::ofstream> files;
      FileOptions options{.tables = rules_->tables()};
      while (files.size() < std::min(data_files, items.size())) {
        const std::string path = folder.file(std::to_string(files.size()) + ".jsonl");
        files.emplace_back(path);
        options.from.push_back("t=" + path);
      }
      for (std::size_t i = 0; i < items.size(); ++i)
        files[i % data_files] << item_json(items[i]) << std::endl;  // NOLINT
      owned_ = open_files(options);
    } else {
      auto opened = open_local_store(":memory:");
      store = opened.get();
      owned_ = std::move(opened);
      store->create_table(audited_schema(), job);
      std::vector<Write> writes;
      writes.reserve(items.size());
      for (const Item& item : items) {
        writes.push_back({.kind = Write::Kind::put, .key = audited_schema().key.key_of(item), .item = item});
      }
      for (const WriteResult& result : store->write(audited_schema(), writes, job)) EXPECT_EQ(result.reason, "");
    }
    bind(*owned_);
  }

  AuditRig(const std::string& yaml, Reader& reader) : rules_(parse_rules(yaml, "rules.yaml")) { bind(reader); }

  // As sorted JSON lines.
  std::vector<std::string> findings(const AuditOptions& options = {}) {
    std::vector<std::string> lines;
    summary = audit(*data, options, collect_into(lines), job);
    std::ranges::sort(lines);
    return lines;
  }

  // "stale P#1 name" for each finding, sorted.
  std::vector<std::string> briefly(const AuditOptions& options = {}) {
    std::vector<std::string> lines;
    for (const std::string& line : findings(options)) {
      const Value finding = parse_plain_json(line);
      lines.push_back(std::string(finding["kind"].text()) + ' ' + std::string(finding["key"]["PK"]["S"].text()));
      if (finding["path"]) lines.back() += ' ' + std::string(finding["path"].text());
    }
    std::ranges::sort(lines);
    return lines;
  }

  static DriftSink collect_into(std::vector<std::string>& lines) {
    return [&lines](const Drifted& drifted) {
      for (const Finding& finding : drifted.verdict->findings) {
        JsonWriter json(lines.emplace_back());
        write_finding_fields(json.begin_object(), "t", drifted.table->schema->key.key_of(drifted.item), finding);
        json.end_object();
      }
    };
  }

  ManualClock clock;
  Progress progress;
  Job job{clock, progress};
  TempFolder folder;
  Store* store = nullptr;
  std::unique_ptr<Catalog> catalog;
  std::unique_ptr<Dataset> data;
  AuditSummary summary;

 private:
  void bind(Reader& reader) {
    catalog = std::make_unique<Catalog>(reader, rules_->tables());
    data = std::make_unique<Dataset>(*rules_, *catalog, job);
  }

  std::shared_ptr<const Rules> rules_;
  std::unique_ptr<Reader> owned_;
};

}  // namespace prejoin
