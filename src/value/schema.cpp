#include "value/schema.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "value/packer.h"
#include "value/size.h"

namespace prejoin {
namespace {

std::string key_refusal(const KeySchema& key, ItemView item, std::string_view index) {
  for (const auto* part : {&key.partition, &key.sort}) {
    const std::size_t limit = part == &key.partition ? max_partition_key_bytes : max_sort_key_bytes;
    for (const KeyAttribute& attribute : *part) {
      const ValueView value = item[attribute.name];
      const auto refuse = [&](std::string_view fault) {
        return fmt::format("{} is a key of {}{}, and {}", attribute.name, index.empty() ? "the table" : "index ", index,
                           fault);
      };
      if (!value) {
        if (index.empty()) return refuse("is missing");
        continue;
      }
      const bool typed = attribute.type != Type::absent;
      if (typed ? !value.is(attribute.type) : compare(value, value) != 0) {
        return refuse(fmt::format("must be {}, not {}", typed ? type_name(attribute.type) : "S, N or B",
                                  type_name(value.type())));
      }
      if (value.text().empty()) return refuse("cannot be empty");
      if (value_size(value) > limit) return refuse(fmt::format("cannot be over {} bytes", with_commas(limit)));
    }
  }
  return "";
}

int depth_of(ValueView value) {
  int deepest = 0;
  for (const Field field : value.fields()) deepest = std::max(deepest, depth_of(field.value));
  if (value.is(Type::list)) {
    for (const ValueView element : value.elements()) deepest = std::max(deepest, depth_of(element));
  }
  return deepest + 1;
}

// arn:aws:dynamodb:REGION:ACCOUNT:table/NAME
std::string arn_field(std::string_view arn, int position) {
  for (; position > 0; --position) arn = arn.contains(':') ? arn.substr(arn.find(':') + 1) : "";
  return std::string(arn.substr(0, arn.find(':')));
}

}  // namespace

std::vector<KeyAttribute> KeySchema::attributes() const {
  std::vector<KeyAttribute> all = partition;
  all.insert(all.end(), sort.begin(), sort.end());
  return all;
}

std::vector<std::string> KeySchema::names() const {
  std::vector<std::string> all;
  for (KeyAttribute& attribute : attributes()) all.push_back(std::move(attribute.name));
  return all;
}

ItemView KeySchema::borrow_key(ItemView item) const {
  thread_local std::string room;
  std::string& bytes = room;
  std::size_t missing = partition.size() + sort.size();
  packing::Packer::into(bytes, 0, item.bytes().size() + 1, [&](packing::Packer& packer) {
    packer.byte(static_cast<char>(Type::map));
    for (const Field field : item.fields()) {
      if (!has(field.name)) continue;
      packer.pack(field.name);
      packer.pack(field.value.bytes());
      if (--missing == 0) return;
    }
  });
  return missing > 0 || empty() ? ItemView() : ItemView::from_bytes(bytes);
}

std::uint64_t TableSchema::typical_item_bytes() const {
  return item_count == 0 || size_bytes < item_count ? 1024 : size_bytes / item_count;
}

std::string TableSchema::bare_name() const { return named_by_arn() ? name.substr(name.rfind('/') + 1) : name; }
std::string TableSchema::region() const { return arn_field(arn, 3); }
std::string TableSchema::account() const { return arn_field(arn, 4); }

const IndexSchema* TableSchema::find_index(std::string_view index_name) const {
  const auto found = std::ranges::find(indexes, index_name, &IndexSchema::name);
  return found == indexes.end() ? nullptr : &*found;
}

Item TableSchema::index_entry(const IndexSchema& index, ItemView item) const {
  if (!index.key.key_of(item)) return {};
  if (index.projects == IndexSchema::Projects::all) return Item(item);
  std::vector<Field> kept;
  for (const Field field : item.fields()) {
    if (key.has(field.name) || index.key.has(field.name) || std::ranges::contains(index.included, field.name)) {
      kept.push_back(field);
    }
  }
  return Item::map(std::move(kept));
}

bool TableSchema::may_expire(std::string_view attribute, ValueView value, double now) const {
  constexpr double oldest_honoured = 5 * 366 * 86'400;
  if (!value.is(Type::number)) return false;
  if (attribute == ttl_attribute) return value.to_double() <= now;
  return ttl_unknown && named_by_arn() && value.to_double() <= now && value.to_double() > now - oldest_honoured;
}

std::string TableSchema::refusal(ItemView item) const {
  if (std::string fault = key_refusal(key, item, ""); !fault.empty()) return fault;
  for (const IndexSchema& index : indexes) {
    if (std::string fault = key_refusal(index.key, item, index.name); !fault.empty()) return fault;
  }
  std::size_t size = item_size(item);
  for (const IndexSchema& index : indexes) {
    if (!index.global) size += item_size(index_entry(index, item));
  }
  if (size > max_item_bytes) return fmt::format("the item would be {} bytes, past 400 KB", with_commas(size));
  if (depth_of(item) > max_value_depth + 1) return "the item would nest more than 32 levels deep";
  return "";
}

}  // namespace prejoin
