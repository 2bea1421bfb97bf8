#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/expr.h"
#include "value/short_text.h"

namespace prejoin {

struct Scope;

// A key pattern such as USER#${userId}: literals and captures in turn. In USER#${lower(userId)} the capture is
// computed: it takes any text too, but names nothing, and says how the item's attributes give that text.
class Pattern {
 public:
  struct Capture {
    std::string name;   // for a computed one, its expression as text
    std::string until;  // the literal after it; empty only for the last
    Expr value;

    [[nodiscard]] bool computed() const { return value.op != Op::path || !value.path.is_attribute(); }
    // What a new item needs for this part: the capture itself, or the paths that it is computed from.
    [[nodiscard]] std::vector<Path> inputs() const;
  };

  // Throws Error, as for two captures with nothing between them.
  explicit Pattern(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& prefix() const { return prefix_; }
  [[nodiscard]] const std::vector<Capture>& captures() const { return captures_; }

  [[nodiscard]] bool has_computed_capture() const { return has_computed_capture_; }
  // The text for an item's attributes and captures; nothing if one is absent. Throws Error if an expression fails.
  [[nodiscard]] std::optional<std::string> fill(const Scope& scope) const;

  // Whether the whole text fits; `captured` has room for one view for each capture.
  [[gnu::always_inline]] bool match(std::string_view text, std::string_view* captured) const {
    if (captures_.empty()) return same_short_text(text, prefix_);
    if (!begins(text)) return false;
    text.remove_prefix(prefix_.size());
    if (!captures_.front().until.empty()) return match_captures(text, captured);
    *captured = text;
    return !text.empty();
  }
  [[nodiscard, gnu::always_inline]] bool begins(std::string_view text) const {
    return same_short_text(text.substr(0, prefix_.size()), prefix_);
  }
  // Whether some text could fit both.
  [[nodiscard]] bool may_overlap(const Pattern& other) const;

 private:
  bool match_captures(std::string_view text, std::string_view* captured) const;

  std::string text_;
  std::string prefix_;
  std::vector<Capture> captures_;
  bool has_computed_capture_ = false;
};

}  // namespace prejoin
