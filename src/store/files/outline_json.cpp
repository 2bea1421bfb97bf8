#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "store/files/json_cursor.h"
#include "store/files/outline.h"
#include "store/files/record_decoder.h"
#include "store/files/stack_template.h"
#include "store/table_description.h"
#include "value/json.h"

namespace prejoin::files {
namespace {

struct RecordArray {
  std::uint64_t start = 0;
  std::uint64_t records = 0;
  Shape shape{};
  bool of_objects = true;
  bool of_stream_records = false;
};

bool is_stream_record(std::string_view record) {
  return record.contains(R"("eventName")") && record.contains(R"("dynamodb")") && record.contains(R"("Keys")");
}

RecordArray pass_array(JsonCursor& json) {
  static_cast<void>(json.peek());
  RecordArray array{.start = json.stream().offset()};
  json.for_each_element([&] {
    const std::string_view record = json.value();
    if (array.records++ > 0) return;
    array.of_objects = record.starts_with('{');
    array.shape = shape_of(record);
    array.of_stream_records = array.shape.envelope == Shape::Envelope::none && is_stream_record(record);
  });
  return array;
}

// The members of a top-level object, which may be an item or hold millions of them.
struct Document {
  std::map<std::string, RecordArray> arrays;
  std::map<std::string, std::string> others;  // their JSON; empty for those that wrap tables

  [[nodiscard]] bool has(const std::string& name) const { return arrays.contains(name) || others.contains(name); }
  [[nodiscard]] bool has_only(std::initializer_list<std::string_view> names) const {
    const auto allowed = [&](const auto& member) { return std::ranges::contains(names, member.first); };
    return std::ranges::all_of(arrays, allowed) && std::ranges::all_of(others, allowed);
  }

  [[nodiscard]] bool is_page() const {
    return (arrays.contains("Items") || has("ScannedCount")) &&
           has_only({"Items", "Count", "ScannedCount", "ConsumedCapacity", "LastEvaluatedKey", "NextToken",
                     "ResponseMetadata", "$metadata"});
  }
  [[nodiscard]] bool has_next_page() const {
    return std::ranges::any_of(others, [](const auto& member) {
      return (member.first == "LastEvaluatedKey" || member.first == "NextToken") && member.second != "null";
    });
  }
  [[nodiscard]] bool is_model() const {
    return has("DataModel") && (has("ModelName") || has_only({"DataModel", "ModelMetadata"}));
  }
  [[nodiscard]] bool is_description() const {
    const auto wraps_one = [](const auto& member) {
      return (member.first == "Table" || member.first == "TableDescription") && member.second.contains("\"KeySchema\"");
    };
    return (has("TableName") && arrays.contains("KeySchema")) || std::ranges::any_of(others, wraps_one);
  }
  [[nodiscard]] bool is_template() const {
    const auto resources = others.find("Resources");
    return resources != others.end() && (has("AWSTemplateFormatVersion") || resources->second.contains("::")) &&
           has_only({"AWSTemplateFormatVersion", "Description", "Metadata", "Parameters", "Rules", "Mappings",
                     "Conditions", "Transform", "Globals", "Hooks", "Resources", "Outputs"});
  }
  [[nodiscard]] bool is_batch() const {
    return (others.contains("RequestItems") || others.contains("Responses")) &&
           has_only({"RequestItems", "Responses", "UnprocessedKeys", "ConsumedCapacity", "ResponseMetadata",
                     "ReturnConsumedCapacity", "ReturnItemCollectionMetrics"});
  }
  // An item always has a scalar key, so this cannot be one.
  [[nodiscard]] bool is_object_of_arrays() const {
    return others.empty() && !arrays.empty() &&
           std::ranges::all_of(arrays, [](const auto& member) { return member.second.of_objects; });
  }
  [[nodiscard]] bool is_from_stream() const {
    const auto records = arrays.find("Records");
    return (records != arrays.end() && records->second.of_stream_records) ||
           (has("eventName") && has("eventSource") && has("dynamodb")) ||
           (has("StreamDescription") && others.size() == 1);
  }
};

Document pass_document(JsonCursor& json) {
  Document document;
  std::size_t kept_bytes = 0;
  json.for_each_member([&](const std::string& name) {
    if (document.has(name)) {
      throw json.stream().error(fmt::format("The name \"{}\" appears twice in one object.", name), "Keep one of them.");
    }
    if (name == "DataModel" || name == "RequestItems" || name == "Responses") {
      json.skip(5);
      document.others[name];
    } else if (json.peek() == '[') {
      document.arrays[name] = pass_array(json);
    } else {
      kept_bytes += (document.others[name] = json.value()).size();
    }
    kept_bytes += name.size() + 4;
    if (kept_bytes > max_record_bytes) {
      throw json.stream().error(fmt::format("This object is longer than {} MB, the limit.", max_record_bytes >> 20),
                                "Put the items in an array, or on lines of their own.");
    }
  });
  return document;
}

void add_array(FileTable& table, const DataFile& file, const RecordArray& array) {
  if (table.parts.empty()) table.parts.push_back({.file = file, .layout = Part::Layout::arrays, .records = 0});
  if (array.records == 0) return;
  Part& part = table.parts.back();
  if (part.starts.empty()) part.shape = array.shape;
  part.starts.push_back(array.start);
  *part.records += array.records;
  table.schema.item_count += array.records;
}

std::vector<FileTable> tables_of_arrays(const DataFile& file, const Document& document) {
  std::vector<FileTable> tables;
  for (const auto& [name, array] : document.arrays)
    add_array(tables.emplace_back(TableSchema{.name = name}), file, array);
  return tables;
}

// One reply of Scan or Query, or several in a row.
FileTable table_of_pages(const DataFile& file, JsonCursor& json, Document page) {
  FileTable table;
  while (true) {
    if (!page.is_page())
      throw json.stream().error("This is not a page of scan output, unlike the first.", "Remove it.");
    if (!page.arrays.contains("Items")) {
      throw bad_input(fmt::format("{} holds a count, and no Items.", file.name),
                      "Run it again without --select COUNT.");
    }
    add_array(table, file, page.arrays.at("Items"));
    if (json.at_end()) break;
    page = pass_document(json);
  }
  table.finished_scan = !page.has_next_page();
  if (page.has_next_page()) table.unfinished_scan = file.name;
  return table;
}

KeySchema model_key(ValueView attributes) {
  const auto listed = [](ValueView one_or_many) {
    std::vector<KeyAttribute> list;
    const auto add = [&](ValueView attribute) {
      if (attribute["AttributeName"].text().empty()) return;
      list.push_back({std::string(attribute["AttributeName"].text()),
                      type_named(attribute["AttributeType"].text()).value_or(Type::absent)});
    };
    add(one_or_many);
    for (const ValueView attribute : one_or_many.elements()) add(attribute);
    return list;
  };
  return {.partition = listed(attributes["PartitionKey"]), .sort = listed(attributes["SortKey"])};
}

IndexSchema model_index(ValueView index) {
  IndexSchema schema{.name = std::string(index["IndexName"].text()), .key = model_key(index["KeyAttributes"])};
  read_index_projection(index, schema);
  return schema;
}

// Descriptions get edited by hand, and some in the wild repeat a name. As in most parsers, the last one counts.
std::string without_repeated_names(JsonCursor& json) {
  std::string text;
  JsonWriter out(text);
  if (json.peek() == '[') {
    out.begin_array();
    json.for_each_element([&] { out.raw(without_repeated_names(json)); });
    out.end_array();
  } else if (json.peek() == '{') {
    std::map<std::string, std::string> members;
    json.for_each_member([&](const std::string& name) { members[name] = without_repeated_names(json); });
    out.begin_object();
    for (const auto& [name, value] : members) out.key(name).raw(value);
    out.end_object();
  } else {
    text = json.value();
  }
  return text;
}

// Only for text whose depth the first pass has checked.
Value small_value(JsonCursor& json) {
  const std::string text = without_repeated_names(json);
  try {
    return parse_plain_json(text, max_json_depth + 2);
  } catch (const Error& error) {
    throw json.stream().error(error.cause(), error.next_step());
  }
}

FileTable model_table(const DataFile& file, JsonCursor& json) {
  FileTable table;
  add_array(table, file, {});
  const auto items_or_skip = [&](const std::string& name) {
    if (name == "TableData" && json.peek() == '[') return add_array(table, file, pass_array(json));
    json.value();
  };
  json.for_each_member([&](const std::string& name) {
    if (name == "TableName") {
      table.schema.name = small_value(json)->text();
    } else if (name == "KeyAttributes") {
      table.schema.key = model_key(small_value(json));
    } else if (name == "GlobalSecondaryIndexes") {
      const Value indexes = small_value(json);
      for (const ValueView index : indexes->elements()) table.schema.indexes.push_back(model_index(index));
    } else if (name == "TableFacets" && json.peek() == '[') {
      json.for_each_element([&] { json.for_each_member(items_or_skip); });
    } else {
      items_or_skip(name);
    }
  });
  table.parts.front().may_repeat = table.parts.front().starts.size() > 1;
  return table;
}

// The tables of a Workbench model, or of a batch request or reply.
std::vector<FileTable> wrapped_tables(const DataFile& file, JsonCursor& json) {
  std::vector<FileTable> tables;
  json.for_each_member([&](const std::string& name) {
    if (name == "DataModel") {
      json.for_each_element([&] { tables.push_back(model_table(file, json)); });
    } else if (name == "RequestItems" || name == "Responses") {
      tables.append_range(tables_of_arrays(file, pass_document(json)));
    } else {
      json.value();
    }
  });
  return tables;
}

FileTable table_of_records(const DataFile& file, JsonCursor& json) {
  const std::string_view first = json.value();
  Part part{.file = file, .shape = shape_of(first)};
  const std::string_view after = json.stream().rest();
  const std::size_t next = after.find_first_not_of(" \t\r");
  const bool own_line = !first.contains('\n') && next != std::string_view::npos && after[next] == '\n';
  part.layout = own_line ? Part::Layout::lines : Part::Layout::values;
  if (part.shape.envelope == Shape::Envelope::change) {
    throw bad_input(fmt::format("{} is part of an incremental export: it holds only items that changed.", file.name),
                    "Give the folder that holds the manifests of both the full and the incremental export.");
  }
  return {.parts = {std::move(part)}};
}

Error stream_refusal(const DataFile& file) {
  return bad_input(fmt::format("{} comes from a stream, which holds changes and not a table's items.", file.name),
                   "Give an export of the table, or the output of `aws dynamodb scan`.");
}

}  // namespace

std::vector<FileTable> described_tables(const DataFile& file, ValueView document, const Job& job) {
  std::vector<FileTable> tables;
  const auto add = [&](TableSchema schema) {
    const std::uint64_t items = std::exchange(schema.item_count, 0);
    schema.size_bytes = 0;
    tables.push_back({.schema = std::move(schema), .described_only = true, .described_items = items});
  };
  if (document["Resources"] || document["resources"] || document["AWSTemplateFormatVersion"]) {
    std::ranges::for_each(tables_of_template(document, file.name, job), add);
    return tables;
  }
  try {
    add(table_from_description(document));
  } catch (const Error& error) {
    throw error.at(file.name);
  }
  return tables;
}

std::vector<FileTable> outline_json(Storage& storage, const DataFile& file, TextStream& stream, const Job& job) {
  JsonCursor json(stream);
  if (json.peek() == '[') {
    FileTable table;
    while (!json.at_end()) {
      const RecordArray array = pass_array(json);
      if (array.of_stream_records) throw stream_refusal(file);
      add_array(table, file, array);
    }
    return {std::move(table)};
  }

  Document first = pass_document(json);
  if (first.is_from_stream()) throw stream_refusal(file);
  if (first.is_page()) return {table_of_pages(file, json, std::move(first))};

  TextStream second_pass(storage, file, job);
  JsonCursor again(second_pass);
  const bool wraps_tables = first.is_model() || first.is_batch();
  const bool describes = first.is_description() || first.is_template();
  if (!wraps_tables && !first.is_object_of_arrays() && !describes) return {table_of_records(file, again)};
  if (!json.at_end()) {
    throw stream.error("More follows the object that holds the tables.", "Keep each such object in a file of its own.");
  }
  if (wraps_tables) return wrapped_tables(file, again);
  if (first.is_object_of_arrays()) return tables_of_arrays(file, first);
  return described_tables(file, small_value(again), job);
}

}  // namespace prejoin::files
