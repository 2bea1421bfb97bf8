#pragma once
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "expr/expr.h"
#include "rules/pattern.h"

namespace prejoin {

struct TableSettings {
  std::string alias;
  std::string name{};              // the deployed name; empty if it is the alias
  std::vector<std::string> key{};  // for files with no key schema
};

struct Match {
  Path path;
  Pattern pattern;
};

struct Touch {
  enum class Kind { increment, iso8601, epoch_seconds, epoch_millis };
  Path path;
  Kind kind = Kind::increment;
};

struct Entity {
  std::string name;
  std::string place{};  // "prejoin.yaml:12:3", for errors
  std::string table{};
  std::vector<Match> match{};
  Expr where{};
  std::vector<Touch> touch{};
  std::vector<Path> optional{};
  bool may_be_empty = false;

  // Worked out by Rules.
  std::size_t index = 0;
  std::vector<std::string> captures{};  // but for the computed ones
  std::vector<Path> computed_from{};    // what those read, which therefore cannot change in place
  std::vector<Path> reads{};            // what decides whether an item belongs
};

struct Join {
  Expr holder;
  Expr source;

  Expr from_terms{};  // for a rule that makes holders: `source`, as in Copy
};

struct Copy {
  Path path;
  Expr value;

  // Worked out by Rules: `value` with each part that comes from the sources replaced by an Op::term.
  Expr from_terms{};
};

// `source_each: {name: path}`
struct SourceEach {
  std::string name{};  // empty if the source counts as a whole
  Path path{};

  // Worked out by Rules: the captures that stand for the element and for its key.
  std::string binding{};
  std::string key_binding{};
};

struct Rule {
  enum class Orphans { report, keep, remove, delete_holder };
  std::string name;
  std::string place{};
  std::string holder_name{};
  std::string source_name{};  // empty for a value derived from the holder itself
  Path each{};
  std::vector<Join> joins{};
  std::vector<Copy> copies{};
  Expr where{};
  Expr source_where{};
  Orphans orphans = Orphans::report;
  bool repair = true;
  std::string via{};
  std::string source_via{};
  std::vector<Path> optional{};
  SourceEach source_each{};
  bool create = false;
  std::vector<Copy> at_creation{};
  bool move = false;
  bool unique = false;

  [[nodiscard]] bool makes_holders() const { return create || unique; }
  [[nodiscard]] bool deletes_holders() const { return (orphans == Orphans::delete_holder || unique) && each.empty(); }
  // Whether it may create, delete or move an item, or take an element out of one.
  [[nodiscard]] bool reshapes() const { return makes_holders() || move || orphans == Orphans::delete_holder; }
  [[nodiscard]] bool may_write() const { return repair && (!copies.empty() || reshapes()); }

  // Worked out by Rules.
  std::size_t index = 0;  // position in Rules::rules()
  const Entity* holder = nullptr;
  const Entity* source = nullptr;
  bool aggregates = false;    // joins many sources
  std::vector<Expr> terms{};  // what the copies take from the sources
  // Stored paths from the item's top, with the wildcards of `each`. Captures are covered by Entity::reads.
  std::vector<Path> holder_reads{};
  std::vector<Path> source_reads{};
  std::vector<Path> source_selectors{};        // the reads that decide which reference a source is behind
  std::vector<std::string> holder_captures{};  // those that it uses
  std::vector<const Rule*> rivals{};           // they write the same path, on an entity that may overlap this one's
  std::vector<Path> writes{};
  // The earlier rules that may change what it reads on its holder, and on its sources. In order.
  std::vector<const Rule*> holder_feeders{};
  std::vector<const Rule*> source_feeders{};
  // The most hops from item to item in a chain that ends here. A rule's sources are repaired by lower stages alone.
  std::size_t stage = 0;
};

// A checked rules file. Immutable, so thread-safe.
class Rules {
 public:
  // Throws Error for unknown names, cycles and overlapping writes. `text` is the file, which plans carry.
  Rules(std::string text, std::vector<TableSettings> tables, std::vector<Entity> entities, std::vector<Rule> rules);
  Rules(const Rules&) = delete;
  Rules& operator=(const Rules&) = delete;

  [[nodiscard]] const std::string& text() const { return text_; }
  // Those declared, and those that entities name.
  [[nodiscard]] const std::vector<TableSettings>& tables() const { return tables_; }
  [[nodiscard]] const std::vector<Entity>& entities() const { return entities_; }
  // Each after those that it depends on.
  [[nodiscard]] const std::vector<Rule>& rules() const { return rules_; }
  // The tables of the holders and sources.
  [[nodiscard]] std::vector<std::string> tables_in_use() const;

  [[nodiscard]] const Entity* find_entity(std::string_view name) const;
  [[nodiscard]] const Rule* find_rule(std::string_view name) const;
  // Throws Error with the nearest name.
  [[nodiscard]] const Rule& rule(std::string_view name) const;

 private:
  std::string text_;
  std::vector<TableSettings> tables_;
  std::vector<Entity> entities_;
  std::vector<Rule> rules_;
};

// Throws Error with the nearest name.
[[nodiscard]] const Entity& entity_named(const std::vector<Entity>& entities, std::string_view name);

// Whether one item could belong to both, as far as their patterns and `where` tell.
[[nodiscard]] bool may_overlap(const Entity& a, const Entity& b);
// Whether a change at this path of a holder, or of a source, can change the rule's verdict. Its own copies aside.
[[nodiscard]] bool reads_on_holder(const Rule& rule, const Path& path);
[[nodiscard]] bool reads_on_source(const Rule& rule, const Path& path);
// Whether `later` reads what `earlier` writes: on its own holder, or on its sources.
[[nodiscard]] bool feeds_holder(const Rule& earlier, const Rule& later);
[[nodiscard]] bool feeds_source(const Rule& earlier, const Rule& later);
// Whether the rule, in creating or deleting holders, has to mind those that `creator` wants.
[[nodiscard]] bool minds(const Rule& rule, const Rule& creator);

}  // namespace prejoin
