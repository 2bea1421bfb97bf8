#pragma once
#include "advise/discover/model.h"

namespace prejoin::discover {

// One stretch of a key between separators: a label such as USER, or a value, which may have a fixed start.
struct KeyToken {
  std::string literal;
  bool captures = false;
};

// Items whose keys are built alike.
struct KeyShape {
  std::vector<Row> rows;
  std::string type{};                           // the value of the type attribute, if the table has one
  std::vector<std::vector<KeyToken>> tokens{};  // for each key attribute
};

struct KeyShapes {
  std::string type_attribute;
  std::vector<char> separators;  // for each key attribute; 0 for none
  std::vector<KeyShape> shapes;
};

// Takes the table's rows.
[[nodiscard]] KeyShapes find_key_shapes(TableData& table);

}  // namespace prejoin::discover
