#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "store/dynamodb/pipeline.h"
#include "value/item_batch.h"
#include "value/projection.h"

namespace prejoin::dynamodb {

// What the reply to a read or a write says.
struct ParsedReply {
  ItemBatch items;                // Items, or Responses
  bool has_items = false;         // even if there are none
  std::string last_key_json;      // untouched; empty on the last page
  std::vector<Item> unprocessed;  // keys, or for puts whole items
  std::optional<double> units;    // table and indexes together
};

// One pass over a reply with simdjson. For one thread at a time.
class ReplyParser {
 public:
  // Attributes of returned items outside the projection are skipped.
  explicit ReplyParser(Projection projection = {});
  ~ReplyParser();

  // Valid until the next call. Throws Error for a body that is not a reply.
  ParsedReply& parse(const Answer& answer);

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace prejoin::dynamodb
