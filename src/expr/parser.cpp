#include "expr/parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/pasted_space.h"
#include "base/text.h"
#include "expr/evaluate.h"
#include "expr/functions.h"

namespace prejoin {
namespace {

// Longer spellings first.
constexpr std::array<std::pair<std::string_view, Op>, 7> comparators{{{"<>", Op::not_equal},
                                                                      {"!=", Op::not_equal},
                                                                      {"<=", Op::less_equal},
                                                                      {">=", Op::greater_equal},
                                                                      {"=", Op::equal},
                                                                      {"<", Op::less},
                                                                      {">", Op::greater}}};

bool is_decimal_digit(char character) { return character >= '0' && character <= '9'; }

template <typename Parse>
auto parse_whole(std::string_view text, Parse parse) {
  Parser parser(text);
  auto result = (parser.*parse)();
  parser.expect_end();
  return result;
}

}  // namespace

// Bounds the depth of the tree, and so of every recursion over it.
class Parser::Nesting {
 public:
  explicit Nesting(Parser& parser) : parser_(&parser), outer_(parser.depth_) {}
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { parser_->depth_ = outer_; }

  void deepen() const {
    if (++parser_->depth_ <= max_expression_depth) return;
    throw bad_input(fmt::format("The expression nests more than {} levels deep.", max_expression_depth),
                    "Simplify it.");
  }

 private:
  Parser* parser_;
  int outer_;
};

Path Parser::path() { return steps_after(Path::attribute(name())); }

Path Parser::steps_after(Path path) {
  const auto adjoins = [&](char symbol) { return position_ < text_.size() && text_[position_] == symbol; };
  while (adjoins('.') || adjoins('[')) {
    if (path.steps.size() == max_value_depth) throw expected("a path of at most 32 steps");
    if (accept(".")) {
      path.steps.push_back(accept("*") ? Step{.kind = Step::Kind::any_name} : Step{.name = name()});
      continue;
    }
    expect("[");
    Step step{.kind = accept("*") ? Step::Kind::any_index : Step::Kind::index};
    if (step.kind == Step::Kind::index && peek() == '\'') {
      step = {.name = quoted()};
    } else if (step.kind == Step::Kind::index) {
      std::uint32_t index = 0;
      const auto [end, fault] = std::from_chars(text_.begin() + position_, text_.end(), index);
      if (fault != std::errc()) throw expected("a list index or *");
      position_ = end - text_.begin();
      step.index = index;
    }
    expect("]");
    path.steps.push_back(std::move(step));
  }
  return path;
}

Expr Parser::checked(Expr expr, bool want_condition) {
  if (expr.is_condition() == want_condition) return expr;
  throw expected(want_condition ? "a comparison" : "a value, not a condition");
}

Expr Parser::value() {
  quotes_are_names_ = false;
  return checked(joined_text(), false);
}

Expr Parser::condition() {
  const bool outer = std::exchange(in_condition_, true);
  Expr condition = checked(disjunction(), true);
  in_condition_ = outer;
  return condition;
}

// These return a lone value as it is, since "(a + b) > c" starts like "(a OR b)".
Expr Parser::disjunction() {
  Expr first = conjunction();
  if (!sees("OR")) return first;
  Expr any = Expr::call(Op::any, checked(std::move(first), true));
  while (accept("OR")) any.args.push_back(checked(conjunction(), true));
  return any;
}

Expr Parser::conjunction() {
  Expr first = negation();
  if (!sees("AND")) return first;
  Expr all = Expr::call(Op::all, checked(std::move(first), true));
  while (accept("AND")) all.args.push_back(checked(negation(), true));
  return all;
}

Expr Parser::negation() {
  if (!accept("NOT")) return comparison();
  const Nesting nesting(*this);
  nesting.deepen();
  return Expr::call(Op::negate, checked(negation(), true));
}

Expr Parser::comparison() {
  quotes_are_names_ = true;
  Expr left = joined_text();
  if (left.is_condition()) return left;
  for (const auto& [symbol, op] : comparators) {
    if (accept(symbol)) return Expr::call(op, std::move(left), value());
  }
  if (accept("IS")) return null_test(std::move(left));
  const bool negated = accept("NOT");
  const std::size_t before_operator = position_;
  if (accept("IN") && sees("(") && sees_query()) return membership(std::move(left), negated);
  position_ = before_operator;
  Expr test;
  if (accept("BETWEEN")) {
    test = Expr::call(Op::between, std::move(left), value());
    expect("AND");
    test.args.push_back(value());
  } else if (accept("IN")) {
    const std::string_view close = accept("[") ? "]" : ")";
    if (close == ")") expect("(");
    test = Expr::call(Op::in, std::move(left), value());
    while (accept(",")) test.args.push_back(value());
    expect(close);
  } else {
    if (negated) throw expected("IN or BETWEEN");
    return left;
  }
  return negated ? Expr::call(Op::negate, std::move(test)) : test;
}

Expr Parser::membership(Expr subject, bool negated) {
  Expr found = Expr::term(subqueries_.size());
  found.args = subject.op == Op::list ? std::move(subject.args) : std::vector{std::move(subject)};
  expect("(");
  subqueries_.push_back(query());
  expect(")");
  return Expr::call(Op::equal, std::move(found), Expr::of(Value::boolean(!negated)));
}

Expr Parser::null_test(Expr subject) {
  const bool negated = accept("NOT");
  if (accept("MISSING"))
    return Expr::call(negated ? Op::attribute_exists : Op::attribute_not_exists, std::move(subject));
  if (!accept("NULL")) throw expected("NULL or MISSING", "To test a type, write attribute_type(path, 'S').");
  if (dialect_ != Dialect::edit) {
    return Expr::call(negated ? Op::not_equal : Op::equal, std::move(subject), Expr::of(Value::null()));
  }
  Expr test = Expr::call(Op::is_null, std::move(subject));
  return negated ? Expr::call(Op::negate, std::move(test)) : test;
}

Expr Parser::joined_text() {
  const Nesting nesting(*this);
  Expr left = sum();
  while (accept("||")) {
    nesting.deepen();
    left = checked(std::move(left), false);
    left = Expr::call(Op::join_text, std::move(left), checked(sum(), false));
  }
  return left;
}

// A dash that starts a word belongs to it, unless a number follows.
bool Parser::accept_operator(char symbol) {
  if (peek() != symbol) return false;
  if (const std::string_view word = next_word(); word.size() > 1 && !is_decimal_digit(word[1])) return false;
  ++position_;
  return true;
}

Expr Parser::sum() {
  const Nesting nesting(*this);
  Expr left = product();
  while (true) {
    const bool plus = accept_operator('+');
    if (!plus && !accept_operator('-')) return left;
    nesting.deepen();
    left = checked(std::move(left), false);
    left = Expr::call(plus ? Op::add : Op::subtract, std::move(left), checked(product(), false));
  }
}

Expr Parser::product() {
  const Nesting nesting(*this);
  Expr left = primary();
  while (accept_operator('*')) {
    nesting.deepen();
    left = checked(std::move(left), false);
    left = Expr::call(Op::multiply, std::move(left), checked(primary(), false));
  }
  return left;
}

Expr Parser::primary() {
  const Nesting nesting(*this);
  nesting.deepen();
  const bool leads_comparison = std::exchange(quotes_are_names_, false);
  if (sees("(") && sees_query()) {
    throw expected(
        "a value",
        "A query can follow IN, or give its rows to the statement: UPDATE t SET a = s.a FROM (SELECT ...) AS "
        "s WHERE id = s.id.");
  }
  if (accept("(")) {
    Expr inner = leads_comparison ? disjunction() : value();
    if (leads_comparison && dialect_ == Dialect::edit && sees(",")) {
      inner = {.op = Op::list, .args = {checked(std::move(inner), false)}};
      while (accept(",")) inner.args.push_back(value());
    }
    expect(")");
    return inner;
  }
  if (peek() == '$') return holder_part();
  if (peek() == '`' || (peek() == '"' && leads_comparison)) return Expr::at(path());
  if (peek() == '"') {
    Expr value = dialect_ == Dialect::edit ? Expr::at(path()) : Expr::of(literal());
    if (value.path.steps.size() < 2)
      quoting_.values.emplace_back(value.literal ? value.literal->text() : value.path.root());
    return value;
  }
  if (peek() == '[' || peek() == '{') return collection_of_values();
  if (Value value = literal()) return Expr::of(std::move(value));
  const std::string_view word = next_word();
  if (word.empty() || word.front() == '-') throw expected("a value");
  const std::size_t end = position_ += word.size();
  if (accept("(")) return function(word);
  position_ = end;
  return Expr::at(steps_after(Path::attribute(word)));
}

Expr Parser::holder_part() {
  if (dialect_ == Dialect::edit) throw expected("a value");
  if (accept("$key")) return {.op = Op::element_key};
  if (accept("$value")) return {.op = Op::element, .path = steps_after({})};
  if (!accept("$item")) throw expected("a value");
  expect(".");
  return {.op = Op::item_path, .path = path()};
}

Expr Parser::function(std::string_view word) {
  const Signature& signature = function_named(word);
  Expr call{.op = signature.op};
  const bool takes_path = call.is_condition() || call.op == Op::if_not_exists;
  if (call.op == Op::count) accept("*");
  if (!sees(")")) {
    quotes_are_names_ = takes_path || call.op == Op::size;
    call.args.push_back(call.op == Op::when ? condition() : checked(joined_text(), false));
    while (accept(",")) call.args.push_back(value());
  }
  expect(")");
  check_call(signature, call);
  return call;
}

Value Parser::literal() {
  const Nesting nesting(*this);
  nesting.deepen();
  const auto required = [&] {
    Value value = literal();
    if (!value) throw expected("a literal");
    return value;
  };
  if (peek() == '"' && dialect_ == Dialect::edit && in_condition_) {
    throw expected("a literal", "In a WHERE, double quotes make a name. Text goes in 'single quotes'.");
  }
  if (peek() == '\'' || peek() == '"') return Value::string(quoted());
  if (accept("true")) return Value::boolean(true);
  if (accept("false")) return Value::boolean(false);
  if (accept("null")) return Value::null();
  if (sees("b'")) {
    ++position_;
    const auto bytes = from_base64(quoted());
    if (!bytes) throw expected("base64 in b'...'");
    return Value::binary(*bytes);
  }
  if (peek() == '[' || peek() == '{') return collection([&] { return Expr::of(required()); }).literal;
  if (!accept("<<")) return number();
  std::vector<Value> members;
  until(">>", [&] { members.push_back(required()); });
  return Value::set(std::move(members));
}

void Parser::until(std::string_view close, const std::function<void()>& read_one) {
  if (!sees(close)) {
    read_one();
    while (accept(",")) read_one();
  }
  expect(close);
}

// A literal, if all its members are.
Expr Parser::collection(const std::function<Expr()>& member) {
  Expr whole{.op = accept("[") ? Op::list : Op::map};
  if (whole.op == Op::map) expect("{");
  until(whole.op == Op::list ? "]" : "}", [&] {
    if (whole.op == Op::map) {
      whole.args.push_back(Expr::of(Value::string(peek() == '\'' ? quoted() : name())));
      expect(":");
    }
    whole.args.push_back(member());
  });
  const auto is_literal = [](const Expr& arg) { return arg.op == Op::literal; };
  if (std::ranges::all_of(whole.args, is_literal)) return Expr::of(evaluate(whole, {}));
  Expr shape = whole;
  std::ranges::replace_if(shape.args, std::not_fn(is_literal), Expr::of(Value::null()));
  std::ignore = evaluate(shape, {});  // throws for a repeated name
  return whole;
}

Expr Parser::collection_of_values() {
  if (dialect_ != Dialect::edit) return collection([&] { return value(); });
  const std::size_t start = position_;
  const bool is_json = accept("{") && peek() == '"';
  position_ = start;
  if (is_json) return Expr::of(literal());
  return collection([&] {
    const std::size_t quoted_before = quoting_.values.size();
    Expr member = value();
    if (member.op != Op::path || quoting_.values.size() == quoted_before) return member;
    const std::string& word = member.path.root();
    throw bad_input(fmt::format("In a list or a map, {:.60} could be text or an attribute.", between_quotes(word, '"')),
                    "Text goes in 'single quotes', and a name with odd characters in `backticks`.");
  });
}

Value Parser::number() {
  std::size_t end = position_;
  const auto skip_one_of = [&](std::string_view characters) {
    const bool there = end < text_.size() && characters.contains(text_[end]);
    end += there ? 1 : 0;
    return there;
  };
  const auto skip_digits = [&] {
    const std::size_t start = end;
    end = std::min(text_.find_first_not_of("0123456789", end), text_.size());
    return end > start;
  };
  skip_one_of("+-");
  const bool whole = skip_digits();
  const bool fraction = skip_one_of(".") && skip_digits();
  if (!whole && !fraction) return {};
  if (const std::size_t mantissa_end = end; skip_one_of("eE")) {
    skip_one_of("+-");
    if (!skip_digits()) end = mantissa_end;
  }
  const std::string_view after = text_.substr(end);
  const bool space_follows = dialect_ != Dialect::rules && (after.starts_with("--") || pasted_space_length(after) > 0);
  if (!after.empty() && is_name_character(after.front()) && !space_follows) return {};  // a name such as 2fa
  const std::size_t start = std::exchange(position_, end);
  return Value::number(text_.substr(start, end - start));
}

Path parse_path(std::string_view text) { return parse_whole(text, &Parser::path); }
Expr parse_condition(std::string_view text) { return parse_whole(text, &Parser::condition); }

Expr parse_value(std::string_view text) {
  return text.contains("${") ? parse_template(text) : parse_whole(text, &Parser::value);
}

std::optional<std::string> as_subtraction(const Path& path, const std::function<bool(const Path&)>& is_known) {
  std::string spaced;
  for (const char character : path.text()) {
    if (character != '`') spaced += character == '-' ? " - " : std::string(1, character);
  }
  if (!spaced.contains('-')) return std::nullopt;
  try {
    bool known = true;
    parse_value(spaced).walk([&](const Expr& node) { known = known && (node.op != Op::path || is_known(node.path)); });
    return known ? std::optional(spaced) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Expr parse_template(std::string_view text) {
  return Parser(text).text_template([](std::string_view) {});
}

std::vector<std::string_view> text_outside_braces(std::string_view text) {
  std::vector<std::string_view> pieces;
  std::ignore = Parser(text).text_template([&](std::string_view piece) { pieces.push_back(piece); });
  return pieces;
}

Expr Parser::text_template(const std::function<void(std::string_view)>& on_text) {
  Expr concat{.op = Op::concat};
  while (position_ < text_.size()) {
    const std::string_view rest = text_.substr(position_);
    const std::string_view literal = rest.substr(0, rest.find("${"));
    position_ += literal.size();
    if (!literal.empty()) {
      on_text(literal);
      concat.args.push_back(Expr::of(Value::string(literal)));
      continue;
    }
    expect("${");
    concat.args.push_back(value());
    expect("}");
  }
  return concat;
}

}  // namespace prejoin
