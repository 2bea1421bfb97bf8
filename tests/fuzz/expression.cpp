#include "expr/evaluate.h"
#include "expr/parser.h"
#include "target.h"
#include "value/json.h"

void fuzz(std::string_view input) {
  using namespace prejoin;
  static const Item item = parse_plain_json(R"({"a":"x","b":1.5,"c":[1,{"d":2}],"e":null,"f":{"g":true}})");
  if (input.starts_with('?')) {
    static_cast<void>(holds(parse_condition(input.substr(1)), {.subject = item}));
  } else {
    static_cast<void>(evaluate(parse_value(input), {.subject = item}));
  }
}
