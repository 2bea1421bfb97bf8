#pragma once
#include <cstddef>
#include <string>
#include <utility>

#include "base/error.h"

namespace prejoin::sql {

// A fault at a known place in the SQL. Other faults are plain Errors.
class QueryError : public Error {
 public:
  QueryError(const Error& error, std::size_t offset) : Error(error), offset_(offset) {}
  // In bytes from the start of the text.
  [[nodiscard]] std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

}  // namespace prejoin::sql
