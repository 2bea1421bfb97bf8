#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "value/value.h"

namespace prejoin {

struct KeyAttribute {
  std::string name;
  Type type = Type::absent;  // absent where a file does not say
  bool operator==(const KeyAttribute&) const = default;
};

// A table has one partition attribute and at most one sort attribute; a global index may have four of each.
struct KeySchema {
  std::vector<KeyAttribute> partition{};
  std::vector<KeyAttribute> sort{};

  [[nodiscard]] bool empty() const { return partition.empty(); }
  [[nodiscard]] std::vector<KeyAttribute> attributes() const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard, gnu::always_inline]] bool has(std::string_view name) const {
    for (const auto* part : {&partition, &sort}) {
      for (const KeyAttribute& attribute : *part) {
        if (same_short_text(attribute.name, name)) return true;
      }
    }
    return false;
  }
  // Absent if the item lacks a key attribute.
  [[nodiscard]] Key key_of(ItemView item) const { return Key(borrow_key(item)); }
  // The same, valid until the thread's next call.
  [[nodiscard]] ItemView borrow_key(ItemView item) const;
  bool operator==(const KeySchema&) const = default;
};

// Units a second: provisioned capacity, or warm throughput on demand. 0 where the server does not say.
struct Throughput {
  double read = 0;
  double write = 0;
};

struct IndexSchema {
  enum class Projects { all, keys_only, include };
  std::string name;
  bool global = true;
  KeySchema key{};
  Projects projects = Projects::all;
  std::vector<std::string> included{};
  Throughput throughput{};
  bool backfilling = false;  // not yet readable
};

struct TableSchema {
  std::string name;     // as requests give it: the ARN, if that is how the user named the table
  std::string alias{};  // as the rules and the user know it; set by Catalog
  KeySchema key{};      // empty for a file that has none
  std::vector<IndexSchema> indexes{};
  std::string arn{};
  bool on_demand = true;
  bool infrequent_access = false;
  Throughput throughput{};
  std::uint64_t item_count = 0;  // estimates, hours old on DynamoDB; 0 does not mean empty
  std::uint64_t size_bytes = 0;
  std::string ttl_attribute{};
  bool ttl_unknown = false;   // the service would not tell
  std::string kms_key_arn{};  // empty where DynamoDB owns the key
  std::string stream_arn{};
  std::string stream_view{};                   // NEW_AND_OLD_IMAGES and so on; empty with no stream
  std::vector<std::string> replica_regions{};  // of a global table
  bool strongly_consistent_replicas = false;   // such a global table loses no write, and takes no transaction
  bool legacy_replicas = false;                // a global table of version 2017.11.29, whose regions may be unknown

  // The mean, or 1 KB while the description gives no size. Never 0.
  [[nodiscard]] std::uint64_t typical_item_bytes() const;
  // Such a table may belong to another account.
  [[nodiscard]] bool named_by_arn() const { return name.starts_with("arn:"); }
  [[nodiscard]] std::string bare_name() const;
  // From the ARN; empty if there is none.
  [[nodiscard]] std::string region() const;
  [[nodiscard]] std::string account() const;
  [[nodiscard]] const IndexSchema* find_index(std::string_view index_name) const;
  // What the index holds for the item; absent if the item is not in it.
  [[nodiscard]] Item index_entry(const IndexSchema& index, ItemView item) const;
  // Whether TTL may delete an item at once for holding this value. Another account does not tell its TTL attribute, so
  // there any attribute that holds a recent time may be it.
  [[nodiscard]] bool may_expire(std::string_view attribute, ValueView value, double now) const;
  // Why DynamoDB would refuse to store this item (a bad table or index key, too large); empty if it would not.
  [[nodiscard]] std::string refusal(ItemView item) const;
};

}  // namespace prejoin
