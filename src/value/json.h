#pragma once
#include <string>
#include <string_view>

#include "base/json_writer.h"
#include "value/value.h"

// Values to and from JSON text. Parsers throw Error, naming the path. Bulk readers use value/item_decoder.h.
namespace prejoin {

// DynamoDB JSON, lossless: {"S":"x"} for a value, {"name":{"S":"x"}} for an item.
void write_typed(JsonWriter& json, ValueView value);
void write_item(JsonWriter& json, ItemView item);
[[nodiscard]] std::string typed_json(ValueView value);
[[nodiscard]] std::string item_json(ItemView item);
[[nodiscard]] Value parse_typed_json(std::string_view text);
[[nodiscard]] Item parse_item_json(std::string_view text);

// Plain JSON: numbers keep every digit, sets become arrays, binary becomes base64 and absent becomes null.
void write_plain(JsonWriter& json, ValueView value);
[[nodiscard]] std::string plain_json(ValueView value);
// Also the way to read any small JSON document: reply["Table"]["TableName"].text().
[[nodiscard]] Value parse_plain_json(std::string_view text, int max_depth = max_value_depth);

// For messages: "PK=USER#12 SK=PROFILE".
[[nodiscard]] std::string key_text(ItemView key);

}  // namespace prejoin
