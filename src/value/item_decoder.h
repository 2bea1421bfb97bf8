#pragma once
#include <simdjson.h>

#include <memory>

#include "base/error.h"
#include "value/projection.h"
#include "value/value.h"

namespace prejoin {

// What the parser has found wrong, in words for a user.
[[nodiscard]] Error invalid_json(simdjson::error_code code);

// The hot path from simdjson to values. This header is slow to compile: include it from .cpp files only.
// One thread at a time. A result is valid until the next call. Bad JSON or a bad value throws Error, naming the path.
class ItemDecoder {
 public:
  // Attributes outside the projection are skipped unparsed.
  explicit ItemDecoder(Projection projection = {}, int max_depth = max_value_depth);
  ~ItemDecoder();

  // {"name":{"S":"x"}}
  ItemView typed_item(const simdjson::ondemand::object& object);
  // {"name":"x"}
  ItemView plain_item(const simdjson::ondemand::object& object);
  // {"S":"x"}
  ValueView typed_value(simdjson::ondemand::value json);
  // "x"
  ValueView plain_value(simdjson::ondemand::value json);

 private:
  class Builder;
  std::unique_ptr<Builder> builder_;
};

}  // namespace prejoin
