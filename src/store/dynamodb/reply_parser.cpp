#include "store/dynamodb/reply_parser.h"

#include "value/item_decoder.h"

namespace prejoin::dynamodb {

static_assert(reply_padding >= simdjson::SIMDJSON_PADDING);

class ReplyParser::Parser {
 public:
  explicit Parser(Projection projection) : projected_(std::move(projection)) {}

  ParsedReply& parse(const std::string& body) {
    reply_.items.clear();
    reply_.has_items = false;
    reply_.last_key_json.clear();
    reply_.unprocessed.clear();
    reply_.units.reset();
    simdjson::ondemand::document document = json_.iterate(body.data(), body.size(), body.capacity());
    for (simdjson::ondemand::field field : document.get_object()) {
      const std::string_view name = field.escaped_key();
      if (!field.value().is_null()) read_field(name, field.value());
    }
    return reply_;
  }

 private:
  using Json = simdjson::ondemand::value;

  void read_field(std::string_view name, Json json) {
    if (name == "Items") {
      reply_.has_items = true;
      read_items(json);
    } else if (name == "Responses") {
      reply_.has_items = true;
      for (simdjson::ondemand::field table : json.get_object()) read_items(table.value());
    } else if (name == "LastEvaluatedKey") {
      const std::string_view key = json.raw_json();
      if (key.contains('"')) reply_.last_key_json = key;
    } else if (name == "UnprocessedKeys") {
      for (simdjson::ondemand::field table : json.get_object()) {
        for (Json key : table.value()["Keys"].get_array()) add_unprocessed(key);
      }
    } else if (name == "UnprocessedItems") {
      for (simdjson::ondemand::field table : json.get_object()) read_unprocessed_writes(table.value());
    } else if (name == "ConsumedCapacity") {
      read_capacity(json);
    }
  }

  void read_items(Json items) {
    for (Json item : items.get_array()) reply_.items.add(projected_.typed_item(item.get_object()));
  }

  // [{"PutRequest":{"Item":...}}, {"DeleteRequest":{"Key":...}}]
  void read_unprocessed_writes(Json writes) {
    for (Json write : writes.get_array()) {
      for (simdjson::ondemand::field request : write.get_object()) {
        if (request.value().is_null()) continue;
        for (simdjson::ondemand::field subject : request.value().get_object()) add_unprocessed(subject.value());
      }
    }
  }

  void add_unprocessed(Json item) { reply_.unprocessed.emplace_back(whole_.typed_item(item.get_object())); }

  // One entry, or for a batch a list of them.
  void read_capacity(Json capacity) {
    if (capacity.type() == simdjson::ondemand::json_type::array) {
      for (Json entry : capacity.get_array()) read_capacity(entry);
    } else if (double units = 0; capacity["CapacityUnits"].get(units) == simdjson::SUCCESS) {
      reply_.units = reply_.units.value_or(0) + units;
    }
  }

  simdjson::ondemand::parser json_;
  ItemDecoder projected_;
  ItemDecoder whole_;
  ParsedReply reply_;
};

ReplyParser::ReplyParser(Projection projection) : parser_(std::make_unique<Parser>(std::move(projection))) {}
ReplyParser::~ReplyParser() = default;

ParsedReply& ReplyParser::parse(const Answer& answer) {
  try {
    return parser_->parse(answer.reply.body);
  } catch (const simdjson::simdjson_error&) {
    throw unexpected_reply(answer.call, "it is not the JSON expected.");
  } catch (const Error& error) {
    throw unexpected_reply(answer.call, error.cause());
  }
}

}  // namespace prejoin::dynamodb
