#include "store/files/record_decoder.h"

#include <fmt/format.h>

#include "base/text.h"
#include "store/files/text_stream.h"
#include "value/item_decoder.h"

namespace prejoin::files {
namespace {

namespace ondemand = simdjson::ondemand;
using Envelope = Shape::Envelope;

static_assert(record_padding >= simdjson::SIMDJSON_PADDING);

// Every item has a key, and so a scalar attribute: one whose values are all tagged objects is DynamoDB JSON.
bool has_only_tagged_values(ondemand::object object) {
  bool tagged = false;
  for (ondemand::field field : object) {
    ondemand::object value;
    if (field.value().get(value) != simdjson::SUCCESS) return false;
    for (ondemand::field tag : value) tagged = tagged || type_named(upper_case(tag.escaped_key())).has_value();
  }
  return tagged;
}

class JsonDecoder : public RecordDecoder {
 public:
  JsonDecoder(Shape shape, Projection projection) : shape_(shape), items_(std::move(projection)) {}

  ItemView item(std::string_view record) override {
    return decode(record, [&](ondemand::object& object) {
      switch (shape_.envelope) {
        case Envelope::none:
          return bare_item(items_, object);
        case Envelope::item:
          return member(items_, object, "Item");
        case Envelope::change:
          return member(items_, object, "NewImage", false);
        case Envelope::request:
          return request(object, true);
      }
      return ItemView();
    });
  }

  ItemView changed_key(std::string_view record) override {
    return decode(record, [&](ondemand::object& object) {
      return shape_.envelope == Envelope::change ? member(keys_, object, "Keys") : request(object, false);
    });
  }

 private:
  template <typename Read>
  ItemView decode(std::string_view record, Read read) {
    try {
      ondemand::document document = parser_.iterate(record, record.size() + record_padding);
      ondemand::object object = document.get_object();
      const ItemView item = read(object);
      if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
      return item;
    } catch (const simdjson::simdjson_error& error) {
      throw explained(error.error(), record);
    }
  }

  static Error explained(simdjson::error_code code, std::string_view record) {
    if (code != simdjson::UTF8_ERROR && !record.starts_with('{')) {
      return bad_input(fmt::format("Expected an item, but found `{}`.", printable(record.substr(0, 20))),
                       "Write each item as a JSON object.");
    }
    if (code == simdjson::INCORRECT_TYPE)
      return bad_input("The item is not a JSON object.", "Give every record the same form.");
    return invalid_json(code);
  }

  ItemView bare_item(ItemDecoder& decoder, ondemand::object& object) const {
    if (shape_.typed) return decoder.typed_item(object);
    if (has_only_tagged_values(object)) {
      throw bad_input("This item is DynamoDB JSON, but the first in the file is plain JSON.",
                      "Keep the two kinds in separate files.");
    }
    object.reset().value();
    return decoder.plain_item(object);
  }

  ItemView member(ItemDecoder& decoder, ondemand::object& object, std::string_view name, bool required = true) const {
    ItemView item;
    for (ondemand::field field : object) {
      if (!field.key().unsafe_is_equal(name)) continue;
      ondemand::object inner = field.value().get_object();
      item = bare_item(decoder, inner);
    }
    if (item || !required) return item;
    throw bad_input(fmt::format("There is no \"{}\" here, unlike in the first record.", name),
                    "Give every record of a file the same form.");
  }

  ItemView request(ondemand::object& object, bool want_put) {
    ItemView item;
    for (ondemand::field field : object) {
      const bool put = field.escaped_key() == "PutRequest";
      if (!put && field.escaped_key() != "DeleteRequest") {
        throw bad_input("This is neither a PutRequest nor a DeleteRequest.", "Give every record the same form.");
      }
      if (put != want_put) continue;
      ondemand::object inner = field.value().get_object();
      item = member(put ? items_ : keys_, inner, put ? "Item" : "Key");
    }
    return item;
  }

  Shape shape_;
  ondemand::parser parser_;
  ItemDecoder items_;
  ItemDecoder keys_;
};

Shape shape_of_object(ondemand::object object) {
  Shape shape;
  bool has_keys = false;
  bool has_others = false;
  for (ondemand::field field : object) {
    const std::string_view name = field.escaped_key();
    if (name == "ConsumedCapacity" || name == "ResponseMetadata" || name == "$metadata") continue;
    ondemand::object inner;
    if (field.value().get(inner) != simdjson::SUCCESS) return {.typed = false};
    if (name == "Item") {
      shape = {.envelope = Envelope::item, .typed = has_only_tagged_values(inner)};
    } else if (name == "PutRequest" || name == "DeleteRequest") {
      return {.envelope = Envelope::request,
              .typed = has_only_tagged_values(inner[name == "PutRequest" ? "Item" : "Key"].get_object())};
    } else if (name == "Keys") {
      has_keys = has_only_tagged_values(inner);
    } else {
      has_others = true;
    }
  }
  if (has_keys) return {.envelope = Envelope::change};
  if (shape.envelope == Envelope::item && !has_others) return shape;
  object.reset().value();
  return {.typed = has_only_tagged_values(object)};
}

}  // namespace

std::unique_ptr<RecordDecoder> json_decoder(Shape shape, Projection projection) {
  return std::make_unique<JsonDecoder>(shape, std::move(projection));
}

Shape shape_of(std::string_view record) {
  try {
    const simdjson::padded_string padded(record);
    ondemand::parser parser;
    ondemand::document document = parser.iterate(padded);
    return shape_of_object(document.get_object());
  } catch (const simdjson::simdjson_error&) {
    return {};
  }
}

}  // namespace prejoin::files
