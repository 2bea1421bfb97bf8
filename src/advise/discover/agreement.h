#pragma once
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "advise/discover/model.h"

namespace prejoin::discover {

// Counts how often stored values are the expected ones, and judges whether that is more than chance.
class Agreement {
 public:
  // `origin` is the item that the expected value came from: holders that share one are a single piece of evidence.
  // Returns whether the two agree.
  bool add(Cell stored, Cell expected, ItemView origin);

  [[nodiscard]] std::size_t agree() const { return agree_; }
  // As an audit would count: a copy that is missing is compared too.
  [[nodiscard]] std::size_t compared() const { return stored_total_ + missing_; }
  [[nodiscard]] std::size_t missing() const { return missing_; }

  // With `named`, names suggest the copy, and less evidence will do.
  [[nodiscard]] bool convincing(bool named, double least_rate) const;

 private:
  std::size_t agree_ = 0;
  std::size_t missing_ = 0;
  std::size_t stored_total_ = 0;
  std::size_t shortest_agreeing_ = std::string::npos;
  std::unordered_map<std::size_t, std::size_t> stored_;  // counts by hash, where a value is stored
  std::unordered_map<std::size_t, std::size_t> expected_;
  std::unordered_set<std::size_t> agreeing_values_;
  std::unordered_set<const char*> agreeing_origins_;
};

// A condition on a column with a few values, such as status = 'open'.
struct Filter {
  const Column* column;
  Cell value;
  bool equal;

  [[nodiscard]] bool passes(const Subject& subject) const { return (column->read(subject) == value) == equal; }
  [[nodiscard]] std::string text() const;
};

[[nodiscard]] std::vector<Filter> filters_on(const Level& level);

}  // namespace prejoin::discover
