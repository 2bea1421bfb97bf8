#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "value/short_text.h"

namespace prejoin {

// A key pattern such as USER#${userId}: literals and captures in turn.
class Pattern {
 public:
  struct Capture {
    std::string name;
    std::string until;  // the literal after it; empty only for the last
  };

  // Throws Error, as for two captures with nothing between them.
  explicit Pattern(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& prefix() const { return prefix_; }
  [[nodiscard]] const std::vector<Capture>& captures() const { return captures_; }

  // Whether the whole text fits; `captured` has room for one view for each capture.
  [[gnu::always_inline]] bool match(std::string_view text, std::string_view* captured) const {
    if (captures_.empty()) return same_short_text(text, prefix_);
    return text.size() > prefix_.size() && same_short_text(text.substr(0, prefix_.size()), prefix_) &&
           match_captures(text.substr(prefix_.size()), captured);
  }
  // Whether some text could fit both.
  [[nodiscard]] bool may_overlap(const Pattern& other) const;

 private:
  bool match_captures(std::string_view text, std::string_view* captured) const;

  std::string text_;
  std::string prefix_;
  std::vector<Capture> captures_;
};

}  // namespace prejoin
