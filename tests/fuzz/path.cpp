#include "expr/parser.h"
#include "target.h"
#include "value/json.h"

void fuzz(std::string_view input) {
  using namespace prejoin;
  static const Item item = parse_plain_json(R"({"a":{"b":[1,{"c":"x"}]},"d":[[true]]})");
  const Path path = parse_path(input);
  require_accepted([&] { return parse_path(path.text()) == path; });
  for_each_at(item, path, [&](const Path& concrete, ValueView value) { require(value_at(item, concrete) == value); });
}
