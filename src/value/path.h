#pragma once
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "value/value.h"

namespace prejoin {

struct Step {
  enum class Kind { name, index, any_index, any_name };  // a, [0], [*], .*
  Kind kind = Kind::name;
  std::string name{};
  std::size_t index = 0;

  [[nodiscard]] bool is_wildcard() const { return kind == Kind::any_index || kind == Kind::any_name; }
  friend auto operator<=>(const Step&, const Step&) = default;
};

// A place in an item, such as lines[2].price. The empty path is the item itself. parse_path is in expr/parser.h.
struct Path {
  std::vector<Step> steps;

  [[nodiscard]] static Path attribute(std::string_view name);
  [[nodiscard]] bool empty() const { return steps.empty(); }
  // The top-level attribute's name.
  [[nodiscard]] const std::string& root() const { return steps.front().name; }
  [[nodiscard]] bool is_attribute() const { return steps.size() == 1 && steps.front().kind == Step::Kind::name; }
  [[nodiscard]] bool has_wildcard() const;
  [[nodiscard]] Path prefix(std::size_t length) const;
  [[nodiscard]] Path parent() const { return prefix(steps.size() - 1); }
  [[nodiscard]] Path operator/(const Path& rest) const;
  // One is, or could be, at or inside the other.
  [[nodiscard]] bool overlaps(const Path& other) const;
  // As the user would write it, with odd names in backticks.
  [[nodiscard]] std::string text() const;

  friend auto operator<=>(const Path&, const Path&) = default;
};

// Whether a path can hold this character outside backticks.
[[nodiscard]] bool is_name_character(char character);

// Absent if the path leads nowhere or has a wildcard.
[[nodiscard]] ValueView value_at(ValueView root, const Path& path);
// Visits every value that the path reaches, with the wildcards filled in.
void for_each_at(ValueView root, const Path& path, const std::function<void(const Path&, ValueView)>& visit);
// Whether there is any to visit.
[[nodiscard]] bool reaches_a_value(ValueView root, const Path& path);
// `root` with the value set or, if it is absent, removed. An index past a list's end appends.
// Absent if the parent is missing or of the wrong type.
[[nodiscard]] Value with_value_at(ValueView root, const Path& path, ValueView value);

}  // namespace prejoin
