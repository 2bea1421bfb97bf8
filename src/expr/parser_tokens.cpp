// The Parser's lower half: space, comments, words and quotes. The grammar is in parser.cpp.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/pasted_space.h"
#include "base/text.h"
#include "expr/parser.h"

namespace prejoin {
namespace {

// For a fault between `before` and `rest`, which starts with `word` if it starts with one. Empty if they suggest none.
std::string_view syntax_hint(std::string_view before, std::string_view word, std::string_view rest) {
  if (equal_ignoring_case(word, "LIKE") || equal_ignoring_case(word, "ILIKE")) {
    return "DynamoDB has no LIKE. Write begins_with(path, 'prefix') or contains(path, 'part').";
  }
  if (equal_ignoring_case(word, "RETURNING")) {
    return "Leave RETURNING out. A plan shows the old and new values, and a request takes ReturnValues.";
  }
  if (rest.starts_with('?')) return "A statement takes no parameters. Write the value in its place, as 'text' or 12.";
  if (rest.starts_with("::")) return "To convert a value, write number(x) or text(x).";
  if (before.ends_with("- ") && before.size() > 2 && is_name_character(before[before.size() - 3])) {
    return "A name can hold a dash. To subtract, put a space on both sides of it.";
  }
  const bool brace_in_word = rest.starts_with('{') && !before.empty() && is_name_character(before.back());
  const bool name_in_braces =
      rest.starts_with('}') && before.contains('{') && !before.contains("${") && !before.contains(':');
  if (brace_in_word || name_in_braces || rest.starts_with('$')) {
    return "A template in the rules puts each value in ${...}, as in DOC#${id}. A statement writes 'DOC#' || id.";
  }
  return {};
}

}  // namespace

Parser::Parser(std::string_view text, Dialect dialect) : text_(text), dialect_(dialect) {
  if (text.size() > max_expression_bytes) throw bad_input("The text is longer than 1 MB.", "Split it up.");
  if (!is_utf8(text)) throw bad_input("The text is not UTF-8.", "Save it as UTF-8.");
}

void Parser::skip_space() {
  const auto skip_to = [&](std::size_t place) { position_ = std::min(place, text_.size()); };
  while (true) {
    skip_to(text_.find_first_not_of(" \t\r\n", position_));
    const std::string_view next = dialect_ == Dialect::rules ? "" : text_.substr(position_, 2);
    if (next == "--") {
      skip_to(text_.find_first_of("\r\n", position_));
    } else if (next == "/*") {
      skip_block_comment();
    } else if (const std::size_t length = next.empty() ? 0 : pasted_space_length(text_.substr(position_))) {
      position_ += length;
    } else {
      return;
    }
  }
}

// They nest, as in a SELECT.
void Parser::skip_block_comment() {
  std::size_t open = 0;
  do {
    if (position_ == text_.size()) throw expected("the end of a comment", "Close it with */.");
    const std::string_view next = text_.substr(position_, 2);
    const bool is_mark = next == "/*" || next == "*/";
    if (is_mark) open = next == "/*" ? open + 1 : open - 1;
    position_ += is_mark ? 2 : 1;
  } while (open > 0);
}

char Parser::peek() { return at_end() ? '\0' : text_[position_]; }

bool Parser::at_end() {
  skip_space();
  return position_ == text_.size();
}

std::string_view Parser::next_word() {
  skip_space();
  const std::string_view rest = text_.substr(position_);
  if (dialect_ == Dialect::rules) return {rest.begin(), std::ranges::find_if_not(rest, is_name_character)};
  const std::string_view word = leading_word(rest, is_name_character);
  const std::size_t comment = word.find("--");
  // Taken for a comment, the rest of a name could hide a WHERE.
  if (comment != std::string_view::npos && word.find_first_not_of('-', comment) != std::string_view::npos) {
    throw bad_input(fmt::format("In {:.60}, -- could start a comment or be part of a name.", word),
                    "Put a space before a comment, and such a name in `backticks`.");
  }
  return word.substr(0, comment);
}

bool Parser::sees_name() { return peek() == '`' || peek() == '"' || !next_word().empty(); }

bool Parser::sees_call(std::string_view function) {
  const std::size_t start = position_;
  const bool found = accept(function) && sees("(");
  position_ = start;
  return found;
}

Quoting Parser::take_quoting() { return std::exchange(quoting_, {}); }

bool Parser::sees_query() {
  const std::size_t start = position_;
  while (accept("(")) {
  }
  const bool begins = accept("SELECT") || accept("WITH") || accept("FROM");
  // Each of those words can also be an attribute.
  const bool found = begins && dialect_ != Dialect::rules && !std::string_view("),.=<>!+|").contains(peek());
  position_ = start;
  return found;
}

Subquery Parser::query() {
  if (dialect_ != Dialect::edit) {
    throw bad_input("A request to DynamoDB cannot hold a query.", "Stage the statement with `prejoin plan`.");
  }
  skip_space();
  const std::size_t start = position_;
  std::size_t end = start;
  for (std::size_t open = 0; !at_end() && peek() != ';' && (open > 0 || peek() != ')'); end = position_) {
    if (peek() == '\'' || peek() == '"') {
      quoted();
      continue;
    }
    if (peek() == '(' || peek() == ')') open = peek() == '(' ? open + 1 : open - 1;
    ++position_;
  }
  position_ = end;
  return {std::string(text_.substr(start, end - start)), start};
}

bool Parser::sees(std::string_view token) {
  const std::string_view word = next_word();
  if (is_name_character(token.back())) {
    if (token.front() != '$') return word.size() == token.size() && equal_ignoring_case(word, token);
    const std::size_t end = position_ + token.size();
    if (end < text_.size() && is_name_character(text_[end])) return false;
  }
  return text_.substr(position_).starts_with(token);
}

bool Parser::accept(std::string_view token) {
  if (!sees(token)) return false;
  position_ += token.size();
  return true;
}

void Parser::expect(std::string_view token) {
  if (!accept(token)) throw expected(token);
}

void Parser::expect_end() {
  if (!at_end()) throw expected("the end");
}

Error Parser::expected(std::string_view what) {
  return expected(what, "Text goes in 'single quotes', and a name with odd characters in `backticks`.");
}

Error Parser::expected(std::string_view what, std::string_view otherwise) {
  const std::string_view word = next_word();
  const std::string found =
      at_end() ? "the end" : fmt::format("\"{:.30}\"", word.empty() ? text_.substr(position_, 1) : word);
  const std::string_view before = text_.substr(0, position_);
  const auto line = std::ranges::count(before, '\n') + 1;
  const std::size_t column = position_ - (before.rfind('\n') + 1) + 1;
  const std::string_view hint = syntax_hint(before, word, text_.substr(position_));
  return bad_input(fmt::format("Expected {}, but found {} at {}column {}.", what, found,
                               line > 1 ? fmt::format("line {}, ", line) : "", column),
                   std::string(hint.empty() ? otherwise : hint));
}

// A doubled quote stands for itself.
std::string Parser::quoted() {
  const char quote = peek();
  std::string text;
  for (std::size_t next = position_ + 1; next < text_.size(); ++next) {
    const bool at_quote = text_[next] == quote;
    if (at_quote) ++next;
    if (at_quote && (next == text_.size() || text_[next] != quote)) {
      position_ = next;
      return text;
    }
    text += text_[next];
  }
  position_ = text_.size();
  throw expected(fmt::format("a closing {}", quote));
}

std::string Parser::name() {
  if (peek() == '`' || peek() == '"') return quoting_.names.emplace_back(quoted());
  const std::string_view word = next_word();
  if (word.empty()) throw expected("a name");
  position_ += word.size();
  return std::string(word);
}

}  // namespace prejoin
