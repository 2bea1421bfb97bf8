#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "expr/statement.h"

namespace prejoin {

// One member of a request, under its name in DynamoDB's API.
struct Parameter {
  using Names = std::vector<std::pair<std::string, std::string>>;
  using Attributes = std::vector<std::pair<std::string, Value>>;
  std::string name;
  std::variant<std::string, bool, std::uint64_t, Names, Attributes> value;
};

// One call of DynamoDB's API, or one part of a transaction. Every language is rendered from this.
struct Request {
  std::string operation;  // "Query", "TransactWriteItems"; for a part, "Put", "ConditionCheck" and so on
  std::vector<Parameter> parameters{};
  std::vector<Request> parts{};
  // The same thing said of the table itself, with the whole key in its WHERE. Its limit is where paging stops.
  Statement statement{};
  bool upserts = false;  // may create an item by UPDATE, or replace one by INSERT

  [[nodiscard]] bool paged() const { return operation == "Query" || operation == "Scan"; }
  [[nodiscard]] bool reads() const { return paged() || operation == "GetItem" || operation == "TransactGetItems"; }
};

}  // namespace prejoin
