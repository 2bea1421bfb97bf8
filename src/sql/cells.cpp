#include "sql/cells.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace prejoin::sql {
namespace {

bool is_integer_type(duckdb_type type) {
  return (type >= DUCKDB_TYPE_TINYINT && type <= DUCKDB_TYPE_UBIGINT) || type == DUCKDB_TYPE_HUGEINT;
}

bool is_fraction_type(duckdb_type type) {
  return type == DUCKDB_TYPE_FLOAT || type == DUCKDB_TYPE_DOUBLE || type == DUCKDB_TYPE_DECIMAL;
}

template <typename Stored>
Stored stored_at(const void* data, std::size_t row) {
  return static_cast<const Stored*>(data)[row];
}

}  // namespace

bool is_readable(duckdb_logical_type type) {
  const duckdb_type id = duck().get_type_id(type);
  if (id == DUCKDB_TYPE_LIST || id == DUCKDB_TYPE_MAP) {
    return is_readable(LogicalType(duck().list_type_child_type(type)).get());
  }
  if (id == DUCKDB_TYPE_STRUCT) {
    for (std::size_t field = 0; field < duck().struct_type_child_count(type); ++field) {
      if (!is_readable(LogicalType(duck().struct_type_child_type(type, field)).get())) return false;
    }
    return true;
  }
  return is_integer_type(id) || is_fraction_type(id) || id == DUCKDB_TYPE_BOOLEAN || id == DUCKDB_TYPE_VARCHAR ||
         id == DUCKDB_TYPE_BLOB;
}

Column::Kind kind_of(duckdb_logical_type type) {
  switch (const duckdb_type id = duck().get_type_id(type)) {
    case DUCKDB_TYPE_BOOLEAN:
      return Column::Kind::boolean;
    case DUCKDB_TYPE_LIST:
    case DUCKDB_TYPE_ARRAY:
    case DUCKDB_TYPE_MAP:
    case DUCKDB_TYPE_STRUCT:
      return Column::Kind::json;
    case DUCKDB_TYPE_VARCHAR:
      return take_duck_string(duck().logical_type_get_alias(type)) == "JSON" ? Column::Kind::json : Column::Kind::text;
    case DUCKDB_TYPE_UHUGEINT:
    case DUCKDB_TYPE_BIGNUM:
      return Column::Kind::number;
    default:
      return is_integer_type(id) || is_fraction_type(id) ? Column::Kind::number : Column::Kind::text;
  }
}

void write_cell(JsonWriter& json, Column::Kind kind, Cell cell) {
  if (!cell) {
    json.raw("null");
  } else if (kind == Column::Kind::text || (kind == Column::Kind::number && cell->back() > '9')) {  // inf, nan
    json.value(*cell);
  } else if (kind == Column::Kind::json && cell->contains('\n')) {
    std::string one_line(*cell);
    std::ranges::replace(one_line, '\n', ' ');
    json.raw(one_line);
  } else {
    json.raw(*cell);
  }
}

std::string scaled_decimal(Int128 digits, std::size_t scale) {
  const auto narrow = static_cast<std::int64_t>(digits);
  std::string text = narrow == digits ? fmt::format_int(narrow).str() : fmt::format("{}", digits);
  if (scale == 0) return text;
  const std::size_t sign = digits < 0 ? 1 : 0;
  if (text.size() - sign <= scale) text.insert(sign, scale + 1 - (text.size() - sign), '0');
  text.insert(text.size() - scale, 1, '.');
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

CellReader::CellReader(duckdb_vector vector)
    : data_(duck().vector_get_data(vector)), validity_(duck().vector_get_validity(vector)) {
  const LogicalType type(duck().vector_get_column_type(vector));
  type_ = duck().get_type_id(type.get());
  kind_ = kind_of(type.get());
  if (type_ == DUCKDB_TYPE_DECIMAL) {
    type_ = duck().decimal_internal_type(type.get());
    scale_ = duck().decimal_scale(type.get());
  } else if (type_ == DUCKDB_TYPE_LIST || type_ == DUCKDB_TYPE_MAP) {
    children_.emplace_back(duck().list_vector_get_child(vector));
  } else if (type_ == DUCKDB_TYPE_STRUCT) {
    for (std::size_t field = 0; field < duck().struct_type_child_count(type.get()); ++field) {
      names_.push_back(take_duck_string(duck().struct_type_child_name(type.get(), field)));
      children_.emplace_back(duck().struct_vector_get_child(vector, field));
    }
  }
}

Cell CellReader::cell(std::size_t row, std::string& buffer) const {
  if (type_ == DUCKDB_TYPE_SQLNULL) return std::nullopt;
  if (validity_ != nullptr && ((validity_[row / 64] >> (row % 64)) & 1U) == 0) return std::nullopt;
  switch (type_) {
    case DUCKDB_TYPE_VARCHAR:
      return bytes(row);
    case DUCKDB_TYPE_BOOLEAN:
      return stored_at<bool>(data_, row) ? "true" : "false";
    case DUCKDB_TYPE_BLOB:
      return buffer = to_base64(bytes(row));
    case DUCKDB_TYPE_FLOAT:
      return buffer = fmt::format("{}", stored_at<float>(data_, row));
    case DUCKDB_TYPE_DOUBLE:
      return buffer = fmt::format("{}", stored_at<double>(data_, row));
    case DUCKDB_TYPE_LIST:
    case DUCKDB_TYPE_MAP:
    case DUCKDB_TYPE_STRUCT: {
      buffer.clear();
      JsonWriter json(buffer);
      write_container(json, row);
      return buffer;
    }
    default:
      return buffer = scaled_decimal(integer(row), scale_);
  }
}

Int128 CellReader::integer(std::size_t row) const {
  switch (type_) {
    case DUCKDB_TYPE_TINYINT:
      return stored_at<std::int8_t>(data_, row);
    case DUCKDB_TYPE_SMALLINT:
      return stored_at<std::int16_t>(data_, row);
    case DUCKDB_TYPE_INTEGER:
      return stored_at<std::int32_t>(data_, row);
    case DUCKDB_TYPE_BIGINT:
      return stored_at<std::int64_t>(data_, row);
    case DUCKDB_TYPE_UTINYINT:
      return stored_at<std::uint8_t>(data_, row);
    case DUCKDB_TYPE_USMALLINT:
      return stored_at<std::uint16_t>(data_, row);
    case DUCKDB_TYPE_UINTEGER:
      return stored_at<std::uint32_t>(data_, row);
    case DUCKDB_TYPE_UBIGINT:
      return stored_at<std::uint64_t>(data_, row);
    case DUCKDB_TYPE_HUGEINT: {
      const auto halves = stored_at<duckdb_hugeint>(data_, row);
      return (Int128{halves.upper} << 64) | halves.lower;
    }
    default:
      throw bad_input("A value has a type that prejoin cannot print.", "Cast it to VARCHAR.");
  }
}

std::string_view CellReader::bytes(std::size_t row) const {
  const auto& text = static_cast<const duckdb_string_t*>(data_)[row].value;
  const std::size_t length = text.inlined.length;
  return {length <= sizeof text.inlined.inlined ? text.inlined.inlined : text.pointer.ptr, length};
}

void CellReader::write_container(JsonWriter& json, std::size_t row) const {
  std::string buffer;
  const auto write = [&](const CellReader& child, std::size_t at) {
    write_cell(json, child.kind_, child.cell(at, buffer));
  };
  if (type_ == DUCKDB_TYPE_STRUCT) {
    json.begin_object();
    for (std::size_t field = 0; field < names_.size(); ++field) {
      json.key(names_[field]);
      write(children_[field], row);
    }
    json.end_object();
    return;
  }
  const auto [first, length] = stored_at<duckdb_list_entry>(data_, row);
  const CellReader& elements = children_.front();
  if (type_ == DUCKDB_TYPE_LIST) {
    json.begin_array();
    for (std::size_t at = first; at < first + length; ++at) write(elements, at);
    json.end_array();
    return;
  }
  json.begin_object();
  for (std::size_t at = first; at < first + length; ++at) {
    json.key(elements.children_[0].cell(at, buffer).value_or(""));
    write(elements.children_[1], at);
  }
  json.end_object();
}

}  // namespace prejoin::sql
