#include "store/files/json_cursor.h"

#include <fmt/format.h>

#include <cstring>

#include "base/text.h"
#include "value/json.h"

namespace prejoin::files {
namespace {

// The closing quote of the string that opens at `quote`; null if there is none.
const char* closing_quote(const char* quote, const char* end) {
  while (true) {
    quote = static_cast<const char*>(std::memchr(quote + 1, '"', static_cast<std::size_t>(end - quote - 1)));
    if (quote == nullptr) return nullptr;
    const char* before = quote - 1;
    while (*before == '\\') --before;
    if ((quote - before) % 2 == 1) return quote;
  }
}

}  // namespace

std::size_t json_value_length(const TextStream& stream) {
  const std::string_view text = stream.rest();
  if (text.empty()) return 0;
  if (!std::string_view("{[\"").contains(text.front())) {
    const std::size_t end = text.find_first_of(",]} \t\r\n", 1);
    return end != std::string_view::npos ? end : stream.ended() ? text.size() : 0;
  }
  int depth = 0;
  for (const char *at = text.data(), *end = at + text.size(); at < end; ++at) {
    const int folded = *at | 0x20;  // [ and ] become { and }
    if (*at == '"') {
      at = closing_quote(at, end);
      if (at == nullptr) return 0;
    } else if (folded == '}') {
      --depth;
    } else if (folded == '{' && ++depth > max_json_depth) {
      throw stream.error(fmt::format("This JSON nests more than {} levels deep, the limit.", max_json_depth),
                         "DynamoDB holds 32 levels: flatten the value.");
    }
    if (depth == 0) return static_cast<std::size_t>(at + 1 - text.data());
  }
  return 0;
}

bool JsonCursor::at_end() {
  do {
    const std::string_view rest = stream_->rest();
    std::size_t space = 0;
    while (space < rest.size() && static_cast<unsigned char>(rest[space]) <= ' ' && json_space.contains(rest[space])) {
      ++space;
    }
    stream_->consume(space);
    if (space < rest.size()) return false;
  } while (stream_->fill());
  return true;
}

char JsonCursor::peek() {
  if (at_end()) throw stream_->truncated();
  return stream_->rest().front();
}

std::string_view JsonCursor::value() {
  if (!std::string_view("{[\"-0123456789tfn").contains(peek())) throw unexpected("a JSON value");
  std::size_t length = 0;
  while ((length = json_value_length(*stream_)) == 0) {
    if (stream_->ended()) throw stream_->truncated();
    stream_->fill();
  }
  const std::string_view text = stream_->rest().substr(0, length);
  stream_->consume(length);
  return text;
}

void JsonCursor::skip(int levels) {
  if (levels > 0 && peek() == '{') {
    for_each_member([&](const std::string& /*name*/) { skip(levels - 1); });
  } else if (levels > 0 && peek() == '[') {
    for_each_element([&] { skip(levels - 1); });
  } else {
    value();
  }
}

void JsonCursor::for_each_member(const std::function<void(const std::string&)>& visit) {
  expect('{', "an object");
  if (accept('}')) return;
  do {
    if (peek() != '"') throw unexpected("a name in double quotes");
    const std::string_view quoted = value();
    std::string name(quoted.substr(1, quoted.size() - 2));
    try {
      if (name.contains('\\')) name = parse_plain_json(quoted)->text();
    } catch (const Error& error) {
      throw stream_->error(error.cause(), error.next_step());
    }
    expect(':', "a colon");
    visit(name);
  } while (accept(','));
  expect('}', "a comma or }");
}

void JsonCursor::for_each_element(const std::function<void()>& visit) {
  expect('[', "an array");
  if (accept(']')) return;
  do {
    visit();
  } while (accept(','));
  expect(']', "a comma or ]");
}

bool JsonCursor::accept(char symbol) {
  if (peek() != symbol) return false;
  stream_->consume(1);
  return true;
}

void JsonCursor::expect(char symbol, std::string_view what) {
  if (!accept(symbol)) throw unexpected(what);
}

Error JsonCursor::unexpected(std::string_view what) {
  std::string_view found = stream_->rest().substr(0, 20);
  found = found.substr(0, found.find_first_of("\r\n"));
  return stream_->error(fmt::format("Expected {}, but found `{}`.", what, printable(found)),
                        "Correct the JSON: it allows no comments, single quotes or trailing commas.");
}

}  // namespace prejoin::files
