#include "base/json_writer.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace prejoin {

namespace {

// The text in quotes, between two optional symbols, in one write.
void append_quoted(std::string& out, bool comma, std::string_view text, bool colon) {
  if (simdjson::builtin::builder::fast_needs_escaping(text)) {
    simdjson::builder::string_builder escaper((6 * text.size()) + 2);
    escaper.escape_and_append_with_quotes(text);
    out.append(comma ? "," : "").append(escaper.view().value()).append(colon ? ":" : "");
    return;
  }
  const std::size_t start = out.size();
  out.resize_and_overwrite(start + text.size() + 4, [&](char* bytes, std::size_t /*room*/) {
    char* next = bytes + start;
    if (comma) *next++ = ',';
    *next++ = '"';
    next = std::ranges::copy(text, next).out;
    *next++ = '"';
    if (colon) *next++ = ':';
    return next - bytes;
  });
}

}  // namespace

void append_json_string(std::string& out, std::string_view text) { append_quoted(out, false, text, false); }

JsonWriter& JsonWriter::key(std::string_view name) {
  append_quoted(*out_, std::exchange(after_value_, false), name, true);
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  append_quoted(*out_, std::exchange(after_value_, true), text, false);
  return *this;
}

JsonWriter& JsonWriter::value(double number) { return raw(std::isfinite(number) ? fmt::to_string(number) : "null"); }

JsonWriter& JsonWriter::raw(std::string_view json) {
  separate();
  out_->append(json);
  return *this;
}

// A parser's pretty-printer would pass the numbers through a double.
std::string indent_json(std::string_view json) {
  std::string out;
  std::size_t depth = 0;
  const auto new_line = [&] { out.append("\n").append(2 * depth, ' '); };
  bool in_string = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    const char character = json[i];
    const bool closes = !in_string && (character == '}' || character == ']') && depth > 0;
    if (closes) {
      --depth;
      if (json[i - 1] != '{' && json[i - 1] != '[') new_line();
    }
    out += character;
    if (in_string) {
      if (character == '\\' && i + 1 < json.size()) out += json[++i];
      in_string = character != '"';
    } else if (character == '{' || character == '[') {
      ++depth;
      if (i + 1 < json.size() && json[i + 1] != '}' && json[i + 1] != ']') new_line();
    } else if (character == ',') {
      new_line();
    } else if (character == ':') {
      out += ' ';
    } else {
      in_string = character == '"';
    }
  }
  return out;
}

}  // namespace prejoin
