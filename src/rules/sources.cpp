#include "rules/sources.h"

#include <algorithm>

#include "expr/fold.h"
#include "value/number.h"

// A summary is packed strings: the count, the least key, and the four parts of a Fold for each term.
namespace prejoin {
namespace {

void append_count(Summary& out, std::uint64_t count) {
  out.push_back('\0');
  for (; count != 0; count >>= 8, ++out.front()) out.push_back(static_cast<char>(count));
}

std::uint64_t take_count(std::string_view& rest) {
  const std::string_view bytes = packing::take(rest);
  std::uint64_t count = 0;
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte) count = count << 8 | static_cast<unsigned char>(*byte);
  return count;
}

// A list, valid until the thread's next call.
ValueView key_in_order(const KeySchema& key, const Scope& source) {
  thread_local std::string list;
  list.assign(1, static_cast<char>(Type::list));
  for (const auto* part : {&key.partition, &key.sort}) {
    for (const KeyAttribute& attribute : *part) packing::append(list, source.attribute(attribute.name).bytes());
  }
  return ValueView::from_bytes(list);
}

// Appends an S; false for no value.
bool append_join_value(std::string& out, const Expr& expr, const Scope& scope) {
  out.push_back(static_cast<char>(Type::string));
  const auto append = [&](const Expr& part) {
    const Value computed = part.is_leaf() ? Value() : evaluate(part, scope);
    const ValueView value = part.is_leaf() ? scope.look_up(part) : computed.view();
    if (value.absent_or_null()) return false;
    if (append_text_form(out, value)) return true;
    throw bad_input("a value of type " + std::string(type_name(value.type())) + " cannot be joined on",
                    "Join on text or a number.");
  };
  return expr.op == Op::concat ? std::ranges::all_of(expr.args, append) : append(expr);
}

ValueView joined_values(const Rule& rule, Side side, const Scope& scope, std::string& room) {
  const auto side_of = [&](const Join& join) -> const Expr& {
    return side == Side::holder ? join.holder : join.source;
  };
  room.clear();
  if (rule.joins.size() == 1) {
    const Expr& only = side_of(rule.joins.front());
    if (const ValueView stored = scope.look_up(only); stored.is(Type::string)) return stored;
    return append_join_value(room, only, scope) ? ValueView::from_bytes(room) : ValueView();
  }
  room.push_back(static_cast<char>(Type::list));
  for (const Join& join : rule.joins) {
    std::string part;
    if (!append_join_value(part, side_of(join), scope)) return {};
    packing::append(room, part);
  }
  return rule.joins.empty() ? ValueView() : ValueView::from_bytes(room);
}

}  // namespace

ValueView borrow_ref(const Rule& rule, Side side, const Scope& scope, std::string& room) {
  if (side == Side::holder) return joined_values(rule, side, scope, room);
  try {
    const bool included = rule.source_where.always() || holds(rule.source_where, scope);
    return included ? joined_values(rule, side, scope, room) : ValueView();
  } catch (const Error&) {
    return {};
  }
}

Ref holder_ref(const Rule& rule, const Scope& holder) {
  std::string room;
  return Ref(borrow_ref(rule, Side::holder, holder, room));
}

Ref source_ref(const Rule& rule, const Scope& source) {
  std::string room;
  return Ref(borrow_ref(rule, Side::source, source, room));
}

std::vector<Ref> holder_refs(const Rule& rule, ItemView item) {
  std::vector<Ref> refs;
  Member member;
  if (!member.fits(*rule.holder, item)) return refs;
  member.for_each_holder(rule, [&](const Path&, const Scope& holder) {
    try {
      if (Ref ref = holder_ref(rule, holder)) refs.push_back(std::move(ref));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no reference; the decision reports it as invalid
    }
  });
  std::ranges::sort(refs);
  refs.erase(std::unique(refs.begin(), refs.end()), refs.end());
  return refs;
}

void summarize(const Rule& rule, const KeySchema& key, const Scope& source, Summary& out) {
  out.clear();
  append_count(out, 1);
  packing::append(out, (rule.aggregates ? Key() : key.key_of(source.subject)).bytes());
  Fold::Room room;
  for (const Expr& term : rule.terms) {
    if (rule.aggregates && !term.is_leaf()) {
      const ValueView tie = term.op == Op::latest ? key_in_order(key, source) : ValueView();
      Fold::of(term, source, tie, room).append_to(out);
    } else {
      Fold::of_value(term, source, room).append_to(out);
    }
  }
}

void merge_summary(const Rule& rule, Summary& into, std::string_view other) {
  if (into.empty() || other.empty()) {
    into += other;
    return;
  }
  thread_local Summary merged;
  merged.clear();
  std::string_view mine = into;
  append_count(merged, take_count(mine) + take_count(other));
  const std::string_view my_body = mine;
  const std::string_view other_body = other;
  const bool mine_is_least = packing::take(mine) <= packing::take(other);
  if (rule.aggregates) {
    packing::append(merged, "");
    Fold::Room room;
    for (const Expr& term : rule.terms) Fold::take(mine).merged(term.op, Fold::take(other), room).append_to(merged);
  } else {
    merged += mine_is_least ? my_body : other_body;
  }
  into = merged;
}

std::uint64_t source_count(std::string_view summary) { return take_count(summary); }

ItemView source_key(std::string_view summary) {
  packing::take(summary);
  return ItemView::from_bytes(packing::take(summary));
}

void read_terms(const Rule& rule, std::string_view summary, std::vector<ValueView>& terms,
                std::vector<std::string_view>& faults) {
  terms.clear();
  faults.clear();
  packing::take(summary);
  packing::take(summary);
  for (const Expr& term : rule.terms) {
    auto [value, rank, tie, fault] = Fold::take(summary);
    if (rule.aggregates && (term.op == Op::count || term.op == Op::sum)) {
      if (!value) value = ValueView::from_bytes("N0");
      if (term.op == Op::sum && !decimal::is_valid(value.text())) fault = "the sum is too wide for a DynamoDB number";
    }
    terms.push_back(value);
    faults.push_back(fault);
  }
}

std::vector<RuleRef> disturbed_refs(const RuledTable& table, ItemView before, ItemView after) {
  std::vector<RuleRef> disturbed;
  Member member;
  for (const Rule* rule : table.source_rules) {
    const auto contribution = [&](ItemView item) {
      std::pair<Ref, Summary> given;
      if (member.fits(*rule->source, item)) given.first = source_ref(*rule, member.scope());
      if (given.first) summarize(*rule, table.schema->key, member.scope(), given.second);
      return given;
    };
    const auto was = contribution(before);
    const auto is = contribution(after);
    if (was == is) continue;
    if (was.first) disturbed.push_back({rule, was.first});
    if (is.first && is.first != was.first) disturbed.push_back({rule, is.first});
  }
  return disturbed;
}

}  // namespace prejoin
