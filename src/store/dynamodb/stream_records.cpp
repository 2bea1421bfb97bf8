#include "store/dynamodb/stream_records.h"

#include <fmt/format.h>

#include "base/error.h"
#include "value/item_decoder.h"

namespace prejoin::dynamodb {
namespace {

namespace ondemand = simdjson::ondemand;

Error not_stream_records(std::string_view fault) {
  return bad_input(fmt::format("This is not a batch of DynamoDB stream records: {}.", fault),
                   "Connect the function straight to a table's stream.");
}

void read_stream_change(ondemand::object change, ItemDecoder& decoder, StreamRecord& record, std::string& view) {
  for (ondemand::field field : change) {
    const std::string_view name = field.escaped_key();
    ondemand::value value = field.value();
    if (value.is_null()) continue;
    if (name == "Keys") record.key = Key(decoder.typed_item(value.get_object()));
    if (name == "OldImage") record.before = Item(decoder.typed_item(value.get_object()));
    if (name == "NewImage") record.after = Item(decoder.typed_item(value.get_object()));
    if (name == "SequenceNumber") record.sequence = std::string_view(value);
    if (name == "StreamViewType") view = std::string_view(value);
    if (name == "ApproximateCreationDateTime") record.created = value.get_double();
  }
}

void read_stream_record(ondemand::object object, ItemDecoder& decoder, RecordBatch& batch) {
  StreamRecord& record = batch.records.emplace_back();
  RecordBatch::Origin& origin = batch.origins.emplace_back();
  for (ondemand::field field : object) {
    const std::string_view name = field.escaped_key();
    if (name == "dynamodb") read_stream_change(field.value().get_object(), decoder, record, origin.view);
    if (name == "eventSourceARN") origin.stream_arn = std::string_view(field.value());
  }
  // Some servers send an empty image in place of none.
  if (record.before->count() == 0) record.before = {};
  if (record.after->count() == 0) record.after = {};
  if (!record.key || record.sequence.empty()) {
    throw not_stream_records(fmt::format("record {} lacks its Keys or its SequenceNumber", batch.records.size()));
  }
}

}  // namespace

RecordBatch parse_records(std::string json, const Projection& projection) {
  RecordBatch batch;
  bool has_records = false;
  try {
    ondemand::parser parser;
    ondemand::document document = parser.iterate(simdjson::pad_with_reserve(json));
    ItemDecoder decoder(projection);
    for (ondemand::field field : document.get_object()) {
      const std::string_view name = field.escaped_key();
      if (name == "NextShardIterator" && !field.value().is_null())
        batch.next_iterator = std::string_view(field.value());
      if (name != "Records") continue;
      has_records = true;
      for (ondemand::object record : field.value().get_array()) read_stream_record(record, decoder, batch);
    }
  } catch (const simdjson::simdjson_error& error) {
    throw not_stream_records(error.what());
  }
  if (!has_records) throw not_stream_records("it has no Records");
  return batch;
}

}  // namespace prejoin::dynamodb
