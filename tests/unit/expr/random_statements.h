#pragma once
#include <algorithm>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "expr/statement.h"

namespace prejoin {

// Statements about a table keyed by PK and SK, over so few names and values that conditions often hold.
//
// They keep clear of what dynalite gets wrong. It takes a stored '' or false for no value, takes two absent attributes
// for equal, orders what has no order, and never finds two lists or maps equal. The last has a generator of its own.
class RandomStatements {
 public:
  explicit RandomStatements(unsigned seed) : random_(seed) {}

  Item item(const std::string& partition, const std::string& sort) {
    Item item = map(2, 80);
    item = with_value_at(item, Path::attribute("PK"), Value::string(partition));
    return with_value_at(item, Path::attribute("SK"), Value::string(sort));
  }

  Statement select() {
    Statement select{.target = "things"};
    std::vector<Expr> tests;
    if (chance(75))
      tests.push_back(key_test("PK", chance(70) ? Op::equal : pick({Op::in, Op::begins_with}), partitions));
    while (chance(45)) {
      tests.push_back(key_test("SK",
                               pick({Op::equal, Op::in, Op::less, Op::less_equal, Op::greater, Op::greater_equal,
                                     Op::between, Op::begins_with}),
                               sort_keys));
    }
    if (chance(80)) tests.push_back(condition(2));
    std::ranges::shuffle(tests, random_);
    select.where = Expr::all_of(std::move(tests));
    if (chance(25)) select.columns = {Path::attribute("PK"), Path::attribute("SK"), Path::attribute(pick(names))};
    if (chance(15)) {
      select.order_by = Path::attribute("SK");
      select.descending = chance(50);
      if (chance(60)) select.limit = 1 + below(3);
    }
    return select;
  }

  // Compares a whole list or map with one that some item may hold.
  Statement select_by_container(const std::vector<Item>& items) {
    const Type type = pick({Type::list, Type::map});
    const Path place = Path::attribute(name_of(type));
    const Value held(value_at(pick(items), place));
    return {.target = "things",
            .where = {.op = pick({Op::equal, Op::not_equal}),
                      .args = {Expr::at(place), held->is(type) ? Expr::of(held) : literal(type)}}};
  }

  Statement write(const std::string& partition, const std::string& sort) {
    if (chance(12)) return {.kind = Statement::Kind::insert, .target = "things", .item = item(partition, sort)};
    Statement write{.kind = chance(85) ? Statement::Kind::update : Statement::Kind::remove, .target = "things"};
    while (write.kind == Statement::Kind::update && (write.actions.empty() || edits_in_place_twice(write.actions))) {
      write.actions.clear();
      do write.actions.push_back(action());
      while (chance(35));
    }
    write.where =
        Expr::all_of({Expr::holds(Path::attribute("PK"), Value::string(partition)),
                      Expr::holds(Path::attribute("SK"), Value::string(sort)), chance(40) ? condition(1) : Expr()});
    return write;
  }

  bool chance(int percent) { return std::cmp_less(below(100), percent); }

  const std::vector<std::string> partitions{"p", "p'1", "q"};
  const std::vector<std::string> sort_keys{"a", "a#1", "a#2", "ab", "b", "b#1", "c", "é"};

 private:
  // Each name mostly holds the type in the same position.
  const std::vector<std::string> names{"name", "1st", "a.b", "not", "null", "a-b", "x y", "size", "`q\"", "é"};
  const std::vector<Type> types{Type::string, Type::number, Type::binary,     Type::boolean,    Type::null,
                                Type::list,   Type::map,    Type::string_set, Type::number_set, Type::binary_set};

  std::size_t below(std::size_t limit) { return random_() % limit; }
  template <typename Choice>
  Choice pick(const std::vector<Choice>& choices) {
    return choices[below(choices.size())];
  }
  template <typename Choice>
  Choice pick(std::initializer_list<Choice> choices) {
    return choices.begin()[below(choices.size())];
  }

  Value value(Type type, int depth = 1) {
    std::vector<Value> members;
    switch (type) {
      case Type::string:
        return Value::string(pick({"a", "ab", "b", "it's \"x\"", "back\\slash\nline", "é"}));
      case Type::number:
        return Value::number(pick({"0", "1", "2", "-1.5", "10", "9007199254740993", "0.001"}));
      case Type::binary:
        return Value::binary(pick<std::string>({"\x01", "\x01\xff", std::string(1, '\0')}));
      case Type::boolean:
        return Value::boolean(true);
      case Type::null:
        return Value::null();
      case Type::map:
        return map(depth - 1, 25);
      case Type::list:
        while (depth > 0 && chance(65)) members.push_back(value(chance(70) ? Type::string : pick(types), depth - 1));
        return Value::list(members);
      default:
        do {
          Value member = value(type == Type::string_set   ? Type::string
                               : type == Type::number_set ? Type::number
                                                          : Type::binary);
          if (!std::ranges::contains(members, member)) members.push_back(std::move(member));
        } while (chance(60));
        return Value::set(std::move(members));
    }
  }

  Value map(int depth, int percent) {
    Value map = Value::map({});
    for (std::size_t i = 0; depth >= 0 && i < names.size(); ++i) {
      if (chance(percent))
        map = with_value_at(map, Path::attribute(names[i]), value(chance(85) ? types[i] : pick(types), depth));
    }
    return map;
  }

  [[nodiscard]] const std::string& name_of(Type type) const {
    return names[std::ranges::find(types, type) - types.begin()];
  }
  // One that tends to hold this type.
  Expr path(Type type) {
    if (chance(10)) return Expr::at({{{.name = name_of(Type::list)}, {.kind = Step::Kind::index, .index = below(3)}}});
    if (chance(15)) return Expr::at({{{.name = name_of(Type::map)}, {.name = name_of(type)}}});
    return Expr::at(Path::attribute(name_of(chance(90) ? type : pick(types))));
  }
  Expr literal(Type type) { return Expr::of(value(type)); }

  Expr key_test(const char* name, Op op, const std::vector<std::string>& values) {
    std::vector<std::string> picked{pick(values)};
    if (op == Op::between || op == Op::in) picked.push_back(pick(values));
    std::ranges::sort(picked);
    Expr test = Expr::call(op, Expr::at(Path::attribute(name)));
    for (const std::string& text : picked) test.args.push_back(Expr::of(Value::string(text)));
    if (op <= Op::greater_equal && chance(20)) std::swap(test.args[0], test.args[1]);
    return test;
  }

  Expr condition(int depth) {
    if (depth > 0 && chance(15)) return Expr::call(Op::negate, condition(depth - 1));
    if (depth > 0 && chance(40))
      return {.op = pick({Op::all, Op::any}), .args = {condition(depth - 1), condition(depth - 1)}};
    const Type any = pick(types);
    const Type flat = any == Type::list || any == Type::map ? Type::string : any;
    const Type ordered = pick({Type::string, Type::number, Type::binary});
    const Type bytes = pick({Type::string, Type::binary});
    const Op order = pick({Op::less, Op::less_equal, Op::greater, Op::greater_equal});
    switch (below(10)) {
      case 0:
        return {.op = pick({Op::equal, Op::not_equal}), .args = {path(flat), literal(flat)}};
      case 1:
        return {.op = order, .args = {path(ordered), literal(ordered)}};
      case 2:
        return {.op = pick({Op::equal, Op::not_equal, order}),
                .args = {path(Type::string), Expr::at(Path::attribute("SK"))}};
      case 3: {
        Expr between{.op = Op::between, .args = {path(ordered), literal(ordered), literal(ordered)}};
        if (compare(between.args[1].literal, between.args[2].literal) > 0) std::swap(between.args[1], between.args[2]);
        return between;
      }
      case 4:
        return {.op = Op::in, .args = {path(ordered), literal(ordered), literal(ordered), literal(flat)}};
      case 5:
        return Expr::call(pick({Op::attribute_exists, Op::attribute_not_exists}), path(any));
      case 6:
        return {.op = Op::attribute_type, .args = {path(any), Expr::of(Value::string(type_name(any)))}};
      case 7:
        return {.op = Op::begins_with, .args = {path(bytes), literal(bytes)}};
      case 8:
        return {.op = Op::contains, .args = {path(any), literal(ordered)}};
      default:
        return {.op = pick({Op::equal, Op::not_equal, order}),
                .args = {Expr::call(Op::size, path(any)), Expr::of(Value::integer(pick({0, 1, 2})))}};
    }
  }

  // dynalite shares a copied value with its original, and shifts a list between one action and the next.
  static bool edits_in_place_twice(const std::vector<Action>& actions) {
    return std::ranges::any_of(actions, [&](const Action& edit) {
      if (edit.path.is_attribute() && edit.kind <= Action::Kind::remove) return false;
      int uses = 0;
      for (const Action& each : actions) {
        uses += each.path.root() == edit.path.root() ? 1 : 0;
        each.value.walk(
            [&](const Expr& node) { uses += node.op == Op::path && node.path.root() == edit.path.root() ? 1 : 0; });
      }
      return uses > 1;
    });
  }

  Action action() {
    const Type any = pick(types);
    const Type set = pick({Type::string_set, Type::number_set, Type::binary_set});
    const auto assign = [&](Type type, Expr value) {
      return Action{Action::Kind::set, path(type).path, std::move(value)};
    };
    const auto or_else = [&](Type type) { return Expr{.op = Op::if_not_exists, .args = {path(type), literal(type)}}; };
    switch (below(9)) {
      case 0:
        return assign(any, path(any));
      case 1:
        return assign(any, or_else(any));
      case 2:
        return assign(Type::number,
                      {.op = pick({Op::add, Op::subtract}),
                       .args = {chance(50) ? path(Type::number) : or_else(Type::number), literal(Type::number)}});
      case 3:
        return assign(Type::list, {.op = Op::list_append,
                                   .args = {chance(50) ? path(Type::list) : or_else(Type::list), literal(Type::list)}});
      case 4:
        return {Action::Kind::remove, path(any).path};
      case 5:
        return chance(50) ? Action{Action::Kind::add, path(set).path, literal(set)}
                          : Action{Action::Kind::add, path(Type::number).path, literal(Type::number)};
      case 6:
        return {Action::Kind::delete_members, path(set).path, literal(set)};
      default:
        return assign(any, chance(20) ? Expr::of(pick({Value::string(""), Value::boolean(false)})) : literal(any));
    }
  }

  std::mt19937 random_;
};

}  // namespace prejoin
