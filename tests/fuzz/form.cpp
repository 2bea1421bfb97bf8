#include "expr/form.h"

#include "target.h"
#include "value/json.h"

// The input is JSON as the browser or an agent sends it.
void fuzz(std::string_view input) {
  using namespace prejoin;
  const Value json = parse_plain_json(input);
  if (json->is(Type::list)) {
    static_cast<void>(form_fields(item_of_fields(json)));
  } else {
    static_cast<void>(to_json(Form{parse_statements(statements_of_form(json))}));
  }
}
