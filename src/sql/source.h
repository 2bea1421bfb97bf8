#pragma once
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "access/dataset.h"
#include "access/route.h"

namespace prejoin::sql {

// What a name after FROM stands for: a table or an entity, perhaps through an index; or the findings.
struct Source {
  std::string name;
  const TableSchema* table = nullptr;  // null for `drift`, and for a file
  const Entity* entity = nullptr;
  const IndexSchema* index = nullptr;
  std::vector<KeyAttribute> fixed_columns{};  // keys and captures: they come first, and exist even with no rows
  bool is_file = false;                       // whose path is its name; see feeding.h

  // "blog", "blog.byAuthor"
  [[nodiscard]] std::string text() const { return index == nullptr ? name : name + "." + index->name; }
  // "table", "index", "entity" or "findings"
  [[nodiscard]] std::string_view kind() const;
  [[nodiscard]] bool has_fixed(std::string_view column) const;
  [[nodiscard]] bool is_capture(std::string_view column) const;
  // The type of a capture, or of a key of the table or of any index; text for the x of a pattern's ${lower(x)} or
  // ${upper(x)}; absent for other attributes.
  [[nodiscard]] Type key_type(std::string_view column) const;
  // Whether a key made from this value finds every row that SQL takes for equal to it, though SQL casts: there the
  // number 12 finds the text '012', and that text finds the number.
  [[nodiscard]] bool finds_by_key(std::string_view column, ValueView value) const;
};

// The data that queries run on. Each part is opened only when a query needs it.
class Sources {
 public:
  struct Openers {
    std::function<Catalog&()> catalog;
    std::function<const Dataset&()> dataset;
  };
  // The rules may be null.
  Sources(std::shared_ptr<const Rules> rules, Openers openers, const Job& job);

  [[nodiscard]] Reader& reader() const { return openers_.catalog().reader(); }
  [[nodiscard]] const Dataset& dataset() const { return openers_.dataset(); }

  // An entity comes before a table of the same name. Letter case matters only where two names differ by it alone.
  [[nodiscard]] std::optional<Source> find(const std::string& name) const;
  // Throws Error, with the nearest name, if the table or the index is unknown. `index` may be empty.
  [[nodiscard]] Source named(const std::string& name, const std::string& index) const;
  // Tables, each followed by its indexes; then entities; then `drift`.
  [[nodiscard]] std::vector<Source> all() const;

  // The attributes of a few whole items from the start of a route, sorted.
  [[nodiscard]] std::vector<std::string> sample_attributes(const Source& source, Route route) const;

 private:
  [[nodiscard]] std::optional<Source> find_exactly(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> names() const;

  std::shared_ptr<const Rules> rules_;
  Openers openers_;
  const Job* job_;
};

}  // namespace prejoin::sql
