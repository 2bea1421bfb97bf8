#include "app/baseline.h"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <fstream>
#include <memory>

#include "base/byte_order_mark.h"
#include "base/file.h"
#include "value/json.h"

namespace prejoin {
namespace {

// Two values as large as an item, with every byte escaped.
constexpr std::streamsize longest_baseline_line = 8 << 20;
// Each level of a value takes two in DynamoDB JSON.
constexpr int deepest_baseline_line = (2 * max_value_depth) + 2;

Error bad_baseline(std::string cause) {
  return bad_input(std::move(cause), "A baseline is the output of `prejoin audit --format jsonl`, saved as UTF-8.");
}

}  // namespace

Baseline::Baseline(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw file_error("read", path);
  const auto buffer = std::make_unique_for_overwrite<char[]>(longest_baseline_line);
  std::uint64_t number = 1;
  for (; file.getline(buffer.get(), longest_baseline_line); ++number) {
    const std::string_view line =
        without_byte_order_mark(std::string_view(buffer.get(), file.gcount() - (file.eof() ? 0 : 1)));
    try {
      if (line.contains('\0')) throw bad_baseline("The file is UTF-16, or is not text.");
      if (line.find_first_not_of(" \t\r") != std::string_view::npos) add(line);
    } catch (const Error& error) {
      throw bad_baseline(error.cause()).at(fmt::format("{}:{}", path, number));
    }
  }
  if (file.bad()) throw file_error("read", path);
  if (!file.eof()) throw bad_baseline("The line is longer than 8 MB.").at(fmt::format("{}:{}", path, number));

  for (auto& [rule, known] : by_rule_) {
    std::ranges::sort(known.digests);
    known.digests.erase(std::ranges::unique(known.digests).begin(), known.digests.end());
    known.matched.resize(known.digests.size());
  }
}

void Baseline::add(std::string_view line) {
  const Value finding = parse_plain_json(line, deepest_baseline_line);
  for (const std::string_view field : {"rule", "kind", "table", "key"}) {
    if (!finding[field]) throw bad_baseline(fmt::format("This is not a finding: it has no \"{}\".", field));
  }
  const Key key = parse_item_json(plain_json(finding["key"]));
  by_rule_[std::string(finding["rule"].text())].digests.push_back(
      digest(finding["kind"].text(), finding["table"].text(), key, finding["path"].text()));
}

Baseline::Digest Baseline::digest(std::string_view kind, std::string_view table, ItemView key, std::string_view path) {
  std::string bytes;
  for (const std::string_view part : {kind, table, key.bytes(), path}) packing::append(bytes, part);
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

bool Baseline::match(std::string_view table, ItemView key, const Finding& finding) {
  const auto rule = by_rule_.find(finding.rule->name);
  if (rule == by_rule_.end()) return false;
  Known& known = rule->second;
  const Digest wanted = digest(kind_name(finding.kind), table, key, finding.path.text());
  const auto found = std::ranges::lower_bound(known.digests, wanted);
  if (found == known.digests.end() || *found != wanted) return false;
  known.matched[found - known.digests.begin()] = true;
  return true;
}

std::uint64_t Baseline::unmatched(const Rule& rule) const {
  const auto known = by_rule_.find(rule.name);
  return known == by_rule_.end() ? 0 : std::count(known->second.matched.begin(), known->second.matched.end(), false);
}

}  // namespace prejoin
