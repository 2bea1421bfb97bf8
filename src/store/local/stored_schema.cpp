#include "store/local/stored_schema.h"

#include "base/json_writer.h"
#include "value/json.h"

namespace prejoin {
namespace {

void write_stored_attributes(JsonWriter& json, const std::vector<KeyAttribute>& attributes) {
  json.begin_array();
  for (const KeyAttribute& attribute : attributes) {
    json.begin_array().value(attribute.name);
    if (attribute.type != Type::absent) json.value(type_name(attribute.type));
    json.end_array();
  }
  json.end_array();
}

void write_stored_key(JsonWriter& json, const KeySchema& key) {
  write_stored_attributes(json.key("partition"), key.partition);
  write_stored_attributes(json.key("sort"), key.sort);
}

std::vector<KeyAttribute> stored_attributes(ValueView list) {
  std::vector<KeyAttribute> attributes;
  for (const ValueView pair : list.elements()) {
    attributes.push_back({std::string(pair.at(0).text()), type_named(pair.at(1).text()).value_or(Type::absent)});
  }
  return attributes;
}

KeySchema stored_key(ValueView owner) {
  return {.partition = stored_attributes(owner["partition"]), .sort = stored_attributes(owner["sort"])};
}

}  // namespace

std::string stored_schema(const TableSchema& table) {
  std::string out;
  JsonWriter json(out);
  json.begin_object().field("name", table.name).field("ttl", table.ttl_attribute);
  write_stored_key(json, table.key);
  json.key("indexes").begin_array();
  for (const IndexSchema& index : table.indexes) {
    json.begin_object().field("name", index.name).field("global", index.global);
    write_stored_key(json, index.key);
    // No list stands for every attribute.
    if (index.projects != IndexSchema::Projects::all) {
      json.key("included").begin_array();
      for (const std::string& name : index.included) json.value(name);
      json.end_array();
    }
    json.end_object();
  }
  json.end_array().end_object();
  return out;
}

TableSchema parse_stored_schema(std::string_view json) {
  const Value stored = parse_plain_json(json);
  TableSchema table{.name = std::string(stored["name"].text()),
                    .key = stored_key(stored),
                    .ttl_attribute = std::string(stored["ttl"].text())};
  for (const ValueView entry : stored["indexes"].elements()) {
    IndexSchema& index = table.indexes.emplace_back(IndexSchema{
        .name = std::string(entry["name"].text()), .global = entry["global"].is_true(), .key = stored_key(entry)});
    for (const ValueView name : entry["included"].elements()) index.included.emplace_back(name.text());
    if (entry["included"]) {
      index.projects = index.included.empty() ? IndexSchema::Projects::keys_only : IndexSchema::Projects::include;
    }
  }
  return table;
}

}  // namespace prejoin
