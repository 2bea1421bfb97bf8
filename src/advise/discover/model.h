#pragma once
#include <algorithm>
#include <cstdint>
#include <deque>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "advise/discover/discovery.h"
#include "advise/discover/names.h"
#include "rules/rules.h"
#include "value/schema.h"

// The data as discovery sees it. Deques keep addresses stable.
namespace prejoin::discover {

// Below this many cases, statistics say little and names must agree too.
constexpr std::size_t few_cases = 8;

struct Row {
  ItemView item;
  std::size_t rank;  // a hash of the item: a random order that is the same on every run
};

// The rows in order. A pass over millions would mostly wait for memory, so this asks for each item ahead of its turn.
[[nodiscard]] inline auto fetched_ahead(std::span<const Row> rows) {
  return rows | std::views::transform([end = rows.data() + rows.size()](const Row& row) -> const Row& {
           constexpr std::ptrdiff_t lead = 16;
           constexpr std::size_t cache_line = 64;
           const std::string_view bytes = end - &row > lead ? (&row)[lead].item.bytes() : "";
           for (std::size_t at = 0; at < std::min(bytes.size(), 4 * cache_line); at += cache_line) {
             __builtin_prefetch(&bytes[at]);
           }
           return row;  // NOLINT(bugprone-return-const-ref-from-parameter): it is in the span
         });
}

// Moves the rows of lowest rank to the front, in order. The rest stay near where they are in memory.
void bring_sample_forward(std::vector<Row>& rows, std::size_t count);

struct TableData {
  TableSchema schema;
  std::vector<Row> rows{};
  bool complete = true;
  std::deque<std::string> storage{};
  std::uint64_t bytes_held = 0;  // as loaded
};

// A value's type and payload, which a capture has too.
struct Cell {
  Type type = Type::absent;
  std::string_view text{};

  [[nodiscard]] static Cell of(ValueView value) { return {value.type(), value.text()}; }
  [[nodiscard]] bool known() const { return type != Type::absent && type != Type::null; }
  [[nodiscard]] bool has_text() const { return (type == Type::string || type == Type::number) && !text.empty(); }
  bool operator==(const Cell&) const = default;
};

// An item, or one element of it.
struct Subject {
  ItemView item;
  ValueView value = item;
  std::string_view element_key{};
};

struct Column {
  enum class From { path, capture, element_key };
  From from = From::path;
  std::string text{};  // as a rule writes it
  Words words{};
  Path path{};
  const Pattern* pattern = nullptr;  // of a capture, on the attribute at `path`
  std::size_t capture = 0;
  Type type = Type::string;  // the most common
  std::string label{};       // what every value starts with ("USER#"), or stands before the capture in its key

  bool in_key = false;     // the table's key or a part of it, so never a copy
  bool whole_key = false;  // a key attribute whose captures are columns too
  bool index_key = false;
  bool derived = false;      // found to be built from the holder's other columns
  std::size_t present = 0;   // among the probes
  std::size_t distinct = 0;  // likewise

  [[nodiscard]] Cell read(const Subject& subject) const;
  [[nodiscard]] bool scalar() const { return type == Type::string || type == Type::number; }
  // A flag agrees with too much by chance, and so is never taken for a copy.
  [[nodiscard]] bool may_be_copy() const { return from == From::path && !in_key && type != Type::boolean; }
};

struct EntityData;

// An entity's items, or the elements of one of its lists or maps.
struct Level {
  EntityData* entity = nullptr;
  Path each{};
  std::vector<Subject> probes{};  // the random sample that evidence is counted on
  bool sampled = false;           // the probes are not all that there are
  std::deque<Column> columns{};
};

struct EntityData {
  ProposedEntity proposal;
  TableData* table = nullptr;
  Entity entity{};  // only its patterns, captures and `where`
  std::vector<Row> rows{};
  std::deque<Level> levels{};  // the items first

  [[nodiscard]] Level& top() { return levels.front(); }
  [[nodiscard]] const Level& top() const { return levels.front(); }
};

struct JoinPart {
  const Column* from;
  const Column* to;
  bool strips_label = false;  // the holder has USER#12 where the source has 12

  // What the source must hold; empty for no reference.
  [[nodiscard]] std::string_view wanted(const Subject& holder) const;
};

// A way in which holders may point at one source each. Only copies or names confirm it.
struct Reference {
  const Level* holder;
  EntityData* source;
  std::vector<JoinPart> parts;
  bool by_key = false;
  double affinity = 0;  // how well the names fit, from 0 to 1
  std::size_t references = 0;
  std::vector<std::pair<Subject, Subject>> pairs{};  // probes with their sources

  [[nodiscard]] double resolved() const {
    return static_cast<double>(pairs.size()) / static_cast<double>(std::max<std::size_t>(references, 1));
  }
  // Of the joined values; 0 if one is absent.
  [[nodiscard]] std::size_t holder_hash(const Subject& subject) const;
  [[nodiscard]] std::size_t source_hash(const Subject& subject) const;
};

// One explanation of one attribute. Several may compete for it.
struct Explanation {
  const Level* holder;
  const Column* target;
  const Reference* reference = nullptr;
  bool reversed = false;  // an aggregate: the reference leads from the sources to the holder
  std::string value{};
  std::vector<const Column*> inputs{};
  std::string where{};
  std::string source_where{};
  std::size_t agree = 0;
  std::size_t compared = 0;
  bool sampled = false;   // more so than its levels are
  double preference = 0;  // added to the rate of agreement when rivals are ranked
  std::string snapshot{};

  [[nodiscard]] double rate() const { return static_cast<double>(agree) / static_cast<double>(compared); }
};

}  // namespace prejoin::discover
