#include "expr/statement.h"

#include <fmt/format.h>

#include <charconv>

#include "base/byte_order_mark.h"
#include "base/text.h"
#include "expr/parser.h"

namespace prejoin {
namespace {

class StatementReader {
 public:
  explicit StatementReader(std::string_view text) : parser_(text) {}

  std::vector<Statement> read_all() {
    do {
      if (!parser_.sees(";") && !parser_.at_end()) read_one();
    } while (parser_.accept(";"));
    if (!parser_.at_end()) throw misplaced("the end of the statement");
    if (statements_.empty()) throw misplaced(first_words);
    return std::move(statements_);
  }

 private:
  static constexpr std::string_view first_words = "SELECT, INSERT, UPDATE or DELETE";

  void read_one() {
    if (parser_.accept("SELECT")) {
      read_select();
    } else if (parser_.accept("INSERT")) {
      read_insert();
    } else if (parser_.accept("UPDATE")) {
      read_update();
    } else if (parser_.accept("DELETE")) {
      usage_ = "DELETE FROM table WHERE condition";
      expect("FROM");
      statements_.push_back({.kind = Statement::Kind::remove, .target = name("a table"), .where = where()});
    } else {
      usage_ = {};
      throw misplaced(first_words);
    }
  }

  void read_select() {
    usage_ =
        "SELECT * FROM table.index WHERE condition ORDER BY sortKey DESC LIMIT 10; for joins, groups and "
        "computed columns, use `prejoin sql`";
    Statement select;
    if (!parser_.accept("*")) {
      do select.columns.push_back(attribute());
      while (parser_.accept(","));
    }
    expect("FROM");
    select.target = name("a table");
    if (parser_.accept(".")) select.index = name("an index");
    select.where = where();
    if (parser_.accept("ORDER")) {
      expect("BY");
      select.order_by = attribute();
      select.descending = parser_.accept("DESC");
      if (!select.descending) parser_.accept("ASC");
    }
    if (parser_.accept("LIMIT")) select.limit = limit();
    statements_.push_back(std::move(select));
  }

  void read_insert() {
    usage_ = "INSERT INTO table (a, b) VALUES (1, 'x'), or INSERT INTO table VALUE {'a': 1}";
    expect("INTO");
    Statement insert{.kind = Statement::Kind::insert, .target = name("a table")};
    std::vector<std::string> columns;
    if (parser_.accept("(")) {
      do columns.push_back(name("an attribute's name"));
      while (parser_.accept(","));
      expect(")");
    }
    if (!parser_.accept("VALUE")) expect("VALUES");
    do {
      if (columns.empty() && !parser_.sees("{")) throw misplaced("a map, as there is no list of attributes");
      insert.item = columns.empty() ? literal() : row(columns);
      statements_.push_back(insert);
    } while (parser_.accept(","));
  }

  Item row(const std::vector<std::string>& columns) {
    expect("(");
    std::vector<Value> values;
    for (const std::string& column : columns) {
      if (!values.empty() && !parser_.accept(",")) throw misplaced("a comma and the value of " + column);
      values.push_back(literal());
    }
    if (!parser_.accept(")")) throw misplaced(fmt::format(") after {}", count_of(columns.size(), "value")));
    std::vector<Field> fields;
    fields.reserve(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) fields.push_back({columns[i], values[i]});
    return Value::map(std::move(fields));
  }

  void read_update() {
    usage_ = "UPDATE table SET a = 1, b = 'x' REMOVE c ADD d 1 DELETE e <<'x'>> WHERE condition";
    Statement update{.kind = Statement::Kind::update, .target = name("a table")};
    while (const auto kind = clause()) {
      do update.actions.push_back(action(*kind));
      while (parser_.accept(","));
    }
    if (update.actions.empty()) throw misplaced("SET, REMOVE, ADD or DELETE");
    update.where = where();
    statements_.push_back(std::move(update));
  }

  std::optional<Action::Kind> clause() {
    for (const Action::Kind kind : action_kinds) {
      if (parser_.accept(keyword(kind))) return kind;
    }
    return std::nullopt;
  }

  Action action(Action::Kind kind) {
    Action action{.kind = kind, .path = attribute()};
    if (kind == Action::Kind::set) {
      expect("=");
      action.value = parser_.value();
    } else if (kind != Action::Kind::remove) {
      action.value = Expr::of(literal());
    }
    return action;
  }

  Expr where() { return parser_.accept("WHERE") ? parser_.condition() : Expr(); }

  std::uint64_t limit() {
    Parser start = parser_;
    const Value value = literal();
    if (const auto limit = parse_limit(value->text()); limit && value->is(Type::number)) return *limit;
    parser_ = start;
    throw misplaced("a whole number from 1 to 2147483647");
  }

  Value literal() {
    Parser start = parser_;
    Expr value = parser_.value();
    if (value.op != Op::literal) throw start.expected("a literal");
    return std::move(value.literal);
  }

  std::string name(std::string_view what) {
    refuse_keyword(what);
    Parser start = parser_;
    std::string name = parser_.name();
    if (name.empty()) throw start.expected(what);
    return name;
  }

  Path attribute() {
    refuse_keyword("an attribute");
    return parser_.path();
  }

  // Otherwise a stray comma would make the next keyword a name, and the error would point past it.
  void refuse_keyword(std::string_view what) {
    if (parser_.sees("FROM") || parser_.sees("WHERE") || parser_.sees("SET")) throw parser_.expected(what);
  }

  void expect(std::string_view token) {
    if (!parser_.accept(token)) throw misplaced(token);
  }

  Error misplaced(std::string_view what) {
    return bad_input(parser_.expected(what).cause(),
                     fmt::format("The form is {}.", usage_.empty() ? "SELECT * FROM table WHERE condition" : usage_));
  }

  Parser parser_;
  std::string_view usage_;
  std::vector<Statement> statements_;
};

}  // namespace

std::string_view keyword(Statement::Kind kind) {
  constexpr std::array words{"SELECT", "INSERT", "UPDATE", "DELETE"};
  return words.at(static_cast<std::size_t>(kind));
}

std::string_view keyword(Action::Kind kind) {
  constexpr std::array words{"SET", "REMOVE", "ADD", "DELETE"};
  return words.at(static_cast<std::size_t>(kind));
}

std::optional<std::uint64_t> parse_limit(std::string_view digits) {
  std::int32_t limit = 0;  // as in the SDKs
  const auto [end, fault] = std::from_chars(digits.begin(), digits.end(), limit);
  if (fault != std::errc() || end != digits.end() || limit < 1) return std::nullopt;
  return limit;
}

std::vector<Statement> parse_statements(std::string_view text) {
  return StatementReader(without_byte_order_mark(text)).read_all();
}

}  // namespace prejoin
