#pragma once
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "app/sql.h"

namespace prejoin {

// Finishes the name or keyword at the cursor. It asks for the tables, and for each one's attributes, once.
class SqlCompleter {
 public:
  struct Completion {
    std::size_t begin = 0;               // of the text, up to the cursor, that a choice replaces
    std::vector<std::string> choices{};  // sorted, and in quotes where SQL needs them
  };

  explicit SqlCompleter(Workspace& workspace) : workspace_(&workspace) {}
  [[nodiscard]] Completion complete(std::string_view statement, std::size_t cursor, const Job& job);

 private:
  const std::vector<std::string>& attributes(const SqlSource& source, const Job& job);

  Workspace* workspace_;
  std::optional<std::vector<SqlSource>> sources_;
  std::map<const SqlSource*, std::vector<std::string>> attributes_;
};

}  // namespace prejoin
