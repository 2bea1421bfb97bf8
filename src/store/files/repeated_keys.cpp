#include "store/files/repeated_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/unordered/unordered_flat_set.hpp>
#include <fstream>
#include <map>
#include <mutex>

#include "value/json.h"

namespace prejoin::files {
namespace {

using KeyHash = std::uint64_t;

// 0 for an item that lacks part of its key.
KeyHash key_hash(ItemView item, const std::vector<std::string>& key) {
  KeyHash hash = 0;
  for (const std::string& name : key) {
    const ValueView value = item[name];
    if (!value) return 0;
    hash = hash * 0x9e3779b97f4a7c15 + std::hash<std::string_view>{}(value.bytes());
  }
  return hash;
}

// Takes 16 MB of hashes in memory, and the rest in files, in groups that are searched one at a time.
class KeyHashes {
 public:
  void add(KeyHash hash) {
    std::vector<KeyHash>& group = groups_[hash % groups_.size()];
    group.push_back(hash);
    if (group.size() < block_hashes) return;
    if (!spilled_) spilled_.emplace();
    const std::string path = spilled_->file(std::to_string(hash % groups_.size()));
    std::ofstream file(path, std::ios::binary | std::ios::app);
    if (!file.write(reinterpret_cast<const char*>(group.data()), block_bytes).flush()) throw file_error("write", path);
    group.clear();
  }

  // Some of those that were added more than once.
  [[nodiscard]] boost::unordered_flat_set<KeyHash> repeated() const {
    boost::unordered_flat_set<KeyHash> found;
    boost::unordered_flat_set<KeyHash> seen;
    std::vector<KeyHash> block(spilled_ ? block_hashes : 0);
    const auto search = [&](const std::vector<KeyHash>& hashes) {
      for (const KeyHash hash : hashes) {
        if (!seen.insert(hash).second && found.size() < block_hashes) found.insert(hash);
      }
    };
    for (std::size_t group = 0; group < groups_.size(); ++group, seen.clear()) {
      search(groups_[group]);
      if (!spilled_) continue;
      std::ifstream file(spilled_->file(std::to_string(group)), std::ios::binary);
      while (file.read(reinterpret_cast<char*>(block.data()), block_bytes)) search(block);
    }
    return found;
  }

 private:
  static constexpr std::size_t block_hashes = 8192;
  static constexpr std::streamsize block_bytes = block_hashes * sizeof(KeyHash);

  std::array<std::vector<KeyHash>, 256> groups_;
  std::optional<TempFolder> spilled_;
};

Error repeated_key(const TableSchema& table, const Key& key, const Part& first, const Part& second) {
  const std::string place =
      &first == &second ? first.file.name : fmt::format("{} and {}", first.file.name, second.file.name);
  return bad_input(fmt::format("Table {} has two items with the key {}, in {}.", table.name, key_text(key), place),
                   "Keep one of them or, if the table's key has another attribute, name the whole key.");
}

}  // namespace

void scan_distinct_items(Storage& storage, std::span<const Part* const> parts, const TableSchema& table,
                         const Changes& changes, const Projection& projection, const PageSink& sink, const Job& job) {
  if (table.key.empty() || std::ranges::all_of(parts, &Part::exported)) {
    return scan_parts(storage, parts, table, changes, projection, sink, job);
  }
  const std::vector<std::string> key = table.key.names();
  std::vector<std::string> names = projection.value_or(key);
  names.append_range(key);
  std::mutex mutex;
  KeyHashes hashes;
  std::atomic<bool> cut_short = false;
  const PageSink note_keys = [&](const Page& page) {
    std::vector<KeyHash> of_page;
    of_page.reserve(page.items.size());
    for (const ItemView item : page.items) {
      if (const KeyHash hash = key_hash(item, key)) of_page.push_back(hash);
    }
    if (!sink(page)) cut_short = true;
    const std::scoped_lock lock(mutex);
    for (const KeyHash hash : of_page) hashes.add(hash);
    return !cut_short;
  };
  scan_parts(storage, parts, table, changes, projection ? projection_of(names) : Projection(), note_keys, job);
  if (cut_short) return;

  // Different keys may share a hash, and the user needs the key and its files.
  const auto suspects = hashes.repeated();
  if (suspects.empty()) return;
  std::map<Key, const Part*> holders;
  for (const Part* const& part : parts) {
    const PageSink confirm = [&](const Page& page) {
      const std::scoped_lock lock(mutex);
      for (const ItemView item : page.items) {
        if (!suspects.contains(key_hash(item, key))) continue;
        const auto [earlier, is_new] = holders.try_emplace(table.key.key_of(item), part);
        if (!is_new) throw repeated_key(table, earlier->first, *earlier->second, *part);
      }
      return true;
    };
    scan_parts(storage, {&part, 1}, table, changes, projection_of(key), confirm, job);
  }
}

}  // namespace prejoin::files
