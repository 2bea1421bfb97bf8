#include "advise/discover/formula.h"

#include <fmt/format.h>

#include "base/text.h"

namespace prejoin::discover {
namespace {

using Change = Formula::Change;

constexpr std::size_t longest_template = 300;
constexpr std::size_t most_pieces = 5;
constexpr std::size_t most_formulas = 12;

bool inside_a_word(char c) {
  return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || static_cast<unsigned char>(c) >= 0x80;
}

void append_piece(std::string& out, const Formula::Piece& piece, std::string_view text) {
  if (piece.change == Change::pad && text.size() < piece.width) out.append(piece.width - text.size(), '0');
  if (piece.change == Change::lower || piece.change == Change::upper) {
    out += piece.change == Change::lower ? lower_case(text) : upper_case(text);
  } else {
    out += text;
  }
}

std::string piece_text(const Formula::Piece& piece) {
  const std::string& column = piece.column->text;
  switch (piece.change) {
    case Change::lower:
      return fmt::format("lower({})", column);
    case Change::upper:
      return fmt::format("upper({})", column);
    case Change::pad:
      return fmt::format("pad({}, {})", column, piece.width);
    case Change::to_number:
      return fmt::format("number({})", column);
    default:
      return column;
  }
}

}  // namespace

Cell Formula::evaluate(const Subject& subject, std::string& buffer) const {
  if (!changes_value()) return pieces.front().column->read(subject);
  buffer.clear();
  for (const Piece& piece : pieces) {
    const Cell cell = piece.column->read(subject);
    if (cell.type != Type::string && cell.type != Type::number) return {};
    append_piece(buffer.append(piece.before), piece, cell.text);
  }
  return {pieces.front().change == Change::to_number ? Type::number : Type::string, buffer.append(after)};
}

std::string Formula::text() const {
  if (!as_text) return piece_text(pieces.front());
  std::string text;
  for (const Piece& piece : pieces) text += fmt::format("{}${{{}}}", piece.before, piece_text(piece));
  return text + after;
}

Ingredients::Ingredients(const std::vector<const Column*>& columns, const Subject& subject) {
  for (const Column* column : columns) {
    const Cell cell = column->read(subject);
    if (!cell.known() || cell.text.empty()) continue;
    ingredients_.push_back({column, Change::none, cell.type, std::string(cell.text)});
    if (cell.type != Type::string || cell.text.size() > longest_template) continue;
    for (const Change change : {Change::lower, Change::upper}) {
      std::string changed;
      append_piece(changed, {.before = "", .column = column, .change = change}, cell.text);
      if (changed != cell.text) ingredients_.push_back({column, change, cell.type, std::move(changed)});
    }
  }
  std::ranges::stable_sort(ingredients_, std::greater(), [](const Ingredient& each) { return each.text.size(); });
}

std::vector<Formula> Ingredients::explain(Cell target, const Column& except) const {
  std::vector<Formula> found;
  for (const Ingredient& each : ingredients_) {
    if (each.column == &except || each.text != target.text) continue;
    if (each.type == target.type) {
      found.push_back({.pieces = {{"", each.column, each.change}}});
    } else if (each.type == Type::string && target.type == Type::number) {
      found.push_back({.pieces = {{"", each.column, Change::to_number}}});
    } else if (each.type == Type::number && target.type == Type::string) {
      found.push_back({.pieces = {{"", each.column}}, .as_text = true});
    }
  }
  const bool composed = target.type == Type::string && target.text.size() <= longest_template;
  if (found.empty() && composed && !target.text.contains("${")) cover(target.text, {.as_text = true}, except, found);
  return found;
}

// Walks the text from word to word. Where values start, each one opens a branch; the rest is literal.
void Ingredients::cover(std::string_view rest, Formula start, const Column& except, std::vector<Formula>& found) const {
  for (std::size_t at = 0; at < rest.size() && start.pieces.size() < most_pieces; ++at) {
    if (at == 0 ? !start.pieces.empty() : inside_a_word(rest[at - 1])) continue;
    const std::string_view here = rest.substr(at);
    const std::size_t zeros = std::min(here.find_first_not_of('0'), here.size() - 1);
    const std::size_t before = found.size();
    for (const Ingredient& each : ingredients_) {
      if (each.column == &except || !Cell{each.type, each.text}.has_text() || found.size() >= most_formulas) continue;
      const bool padded = each.type == Type::number && zeros > 0 && here.substr(zeros).starts_with(each.text);
      const std::size_t length = each.text.size() + (padded ? zeros : 0);
      if ((!padded && !here.starts_with(each.text)) || (length < here.size() && inside_a_word(here[length]))) continue;
      Formula longer = start;
      longer.pieces.push_back(
          {std::string(rest.substr(0, at)), each.column, padded ? Change::pad : each.change, padded ? length : 0});
      cover(here.substr(length), std::move(longer), except, found);
    }
    if (found.size() > before) return;
  }
  start.after = rest;
  if (!start.pieces.empty()) found.push_back(std::move(start));
}

}  // namespace prejoin::discover
