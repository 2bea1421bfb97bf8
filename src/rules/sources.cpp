#include "rules/sources.h"

#include <algorithm>
#include <bit>

#include "expr/fold.h"
#include "rules/source_elements.h"
#include "value/packer.h"

// A summary is packed strings: the count, the least key, and the four parts of a Fold for each term.
// If a source is faulty, a mark and the packed fault come first.
namespace prejoin {
namespace {

constexpr char no_key = '\0';        // packed, as an aggregate has it
constexpr char fault_mark = '\xff';  // no count is that long

bool has_fault(std::string_view summary) { return summary.starts_with(fault_mark); }

// Leaves the summary of the sound sources.
std::string_view take_fault(std::string_view& summary) {
  if (!has_fault(summary)) return {};
  summary.remove_prefix(1);
  return packing::take(summary);
}

void merge_with_faults(const Rule& rule, Summary& into, std::string_view other) {
  std::string_view mine = into;
  const std::string_view my_fault = take_fault(mine);
  const std::string_view other_fault = take_fault(other);
  Summary sound(mine);
  merge_summary(rule, sound, other);
  Summary merged(1, fault_mark);
  const bool keeps_mine = !my_fault.empty() && (other_fault.empty() || my_fault < other_fault);
  packing::append(merged, keeps_mine ? my_fault : other_fault);
  into = merged + sound;
}

[[gnu::always_inline]] inline void append_count(Summary& out, std::uint64_t count) {
  out.push_back(static_cast<char>((std::bit_width(count) + 7) / 8));
  for (; count != 0; count >>= 8) out.push_back(static_cast<char>(count));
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
    for (const KeyAttribute& attribute : *part) packing::append_short(list, source.attribute(attribute.name).bytes());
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

const Expr& side_of(const Join& join, Side side) { return side == Side::holder ? join.holder : join.source; }

ValueView joined_values(const Rule& rule, Side side, const Scope& scope, std::string& room) {
  room.clear();
  if (rule.joins.size() == 1) {
    const Expr& only = side_of(rule.joins.front(), side);
    if (const ValueView stored = scope.look_up(only); stored.is(Type::string)) return stored;
    return append_join_value(room, only, scope) ? ValueView::from_bytes(room) : ValueView();
  }
  room.push_back(static_cast<char>(Type::list));
  for (const Join& join : rule.joins) {
    const Expr& expr = side_of(join, side);
    std::string computed;
    const ValueView stored = scope.look_up(expr);
    if (!stored.is(Type::string) && !append_join_value(computed, expr, scope)) return {};
    packing::append_short(room, stored.is(Type::string) ? stored.bytes() : computed);
  }
  return rule.joins.empty() ? ValueView() : ValueView::from_bytes(room);
}

// Whether a `where` or `source_where` holds, or fails.
bool may_hold(std::string_view clause, const Expr& condition, const Scope& scope, std::optional<Fault>& fault) {
  try {
    return condition.always() || holds(condition, scope);
  } catch (const Error& error) {
    if (!fault) fault = fault_in(clause, condition, scope, error.cause());
    return true;
  }
}

Ref whole_ref(const Rule& rule, Side side, const Scope& scope) {
  std::optional<Fault> fault;
  Ref ref = possible_ref(rule, side, scope, fault);
  return fault && is_partial(ref) ? Ref() : std::move(ref);
}

}  // namespace

ValueView borrow_ref(const Rule& rule, Side side, const Scope& scope, std::string& room) {
  const bool counts = side == Side::holder || rule.source_where.always() || holds(rule.source_where, scope);
  return counts ? joined_values(rule, side, scope, room) : ValueView();
}

Ref possible_ref(const Rule& rule, Side side, const Scope& scope, std::optional<Fault>& fault) {
  if (rule.joins.empty() || (side == Side::source && !may_hold("source_where", rule.source_where, scope, fault)))
    return {};
  std::vector<Value> parts;
  for (const Join& join : rule.joins) {
    try {
      std::string part;
      if (!append_join_value(part, side_of(join, side), scope)) return {};
      parts.push_back(Value::from_bytes(std::move(part)));
    } catch (const Error& error) {
      if (!fault) fault = fault_in("join", side_of(join, side), scope, error.cause());
      parts.push_back(Value::null());
    }
  }
  return parts.size() == 1 ? std::move(parts.front()) : Value::list(parts);
}

Ref ref_of_unknown_element(const Rule& rule, const Scope& source) {
  std::vector<Value> parts;
  for (const Join& join : rule.joins) {
    bool unknown = false;
    join.source.walk(
        [&](const Expr& node) { unknown = unknown || (node.op == Op::path && names_source_element(rule, node.path)); });
    std::string part;
    try {
      if (!unknown && !append_join_value(part, join.source, source)) return {};
    } catch (const Error&) {
      unknown = true;
    }
    parts.push_back(unknown ? Value::null() : Value::from_bytes(std::move(part)));
  }
  return parts.size() == 1 ? std::move(parts.front()) : Value::list(parts);
}

bool is_partial(ValueView ref) {
  for (const ValueView part : ref.elements()) {
    if (part.is(Type::null)) return true;
  }
  return ref.is(Type::null);
}

Ref source_ref(const Rule& rule, const Scope& source) { return whole_ref(rule, Side::source, source); }

std::vector<Ref> holder_refs(const Rule& rule, ItemView item) {
  std::vector<Ref> refs;
  const auto add_ref = [&](const Path& /*element*/, const Scope& holder) {
    if (std::optional<Fault> unused; !may_hold("where", rule.where, holder, unused)) return;
    if (Ref ref = whole_ref(rule, Side::holder, holder)) refs.push_back(std::move(ref));
  };
  Member member;
  const Fit fit = member.test(*rule.holder, item);
  if (fit != Fit::no) member.for_each_element(rule, add_ref);
  const Item captured = fit == Fit::unknown ? member.as_captured() : Item();
  if (captured && member.fits_patterns(*rule.holder, captured)) member.for_each_element(rule, add_ref);
  std::ranges::sort(refs);
  refs.erase(std::unique(refs.begin(), refs.end()), refs.end());
  return refs;
}

std::optional<Fault> summarize(const Rule& rule, const KeySchema& key, const Scope& source, Summary& out) {
  out.clear();
  append_count(out, 1);
  if (rule.aggregates) {
    out.push_back(no_key);
  } else {
    packing::append_short(out, key.borrow_key(source.subject).bytes());
  }
  std::optional<Fault> fault;
  Fold::Room room;
  for (const Expr& term : rule.terms) {
    const bool folds = rule.aggregates && !term.is_leaf();
    const ValueView tie = folds && ranks_rows(term) ? key_in_order(key, source) : ValueView();
    const Fold fold = folds ? Fold::of(term, source, tie, room) : Fold::of_value(term, source, room);
    if (fold.fault.empty()) [[likely]] {
      fold.append_to(out);
      continue;
    }
    fault = fault_in("copy", term, source, fold.fault);
    const std::string reason = reason_in_item(rule.source->name, key.key_of(source.subject), fault->reason);
    Fold{.fault = reason}.append_to(out);
  }
  return fault;
}

// Of two faults the lesser is kept, so one that is not partial comes first.
Summary summary_of(const SourceFault& fault) {
  std::string body(1, fault.partial ? '1' : '0');
  packing::append(body, fault.source.bytes());
  Summary summary(1, fault_mark);
  packing::append(summary, body.append(fault.reason));
  return summary;
}

void merge_summary(const Rule& rule, Summary& into, std::string_view other) {
  if (into.empty() || other.empty()) {
    into += other;
    return;
  }
  if (has_fault(into) || has_fault(other)) [[unlikely]] {
    merge_with_faults(rule, into, other);
    return;
  }
  thread_local Summary merged;
  merged.clear();
  std::string_view mine = into;
  append_count(merged, take_count(mine) + take_count(other));
  if (rule.aggregates) {
    merged.push_back(no_key);
    mine.remove_prefix(sizeof no_key);
    other.remove_prefix(sizeof no_key);
    Fold::Room room;
    for (const Expr& term : rule.terms) Fold::take(mine).merged(term, Fold::take(other), room).append_to(merged);
  } else {
    const std::string_view my_body = mine;
    const std::string_view other_body = other;
    merged += packing::take(mine) <= packing::take(other) ? my_body : other_body;
  }
  into = merged;
}

std::optional<SourceFault> source_fault(std::string_view summary) {
  if (!has_fault(summary)) return std::nullopt;
  const std::string_view body = take_fault(summary);
  std::string_view rest = body.substr(1);
  const ItemView source = ItemView::from_bytes(packing::take(rest));
  return SourceFault{.source = source, .reason = rest, .partial = body.front() == '1'};
}

std::uint64_t source_count(std::string_view summary) {
  take_fault(summary);
  return take_count(summary);
}

bool has_source(std::string_view summary) {
  const std::optional<SourceFault> fault = source_fault(summary);
  return source_count(summary) > 0 || (fault && !fault->partial);
}

ItemView source_key(std::string_view summary) {
  take_fault(summary);
  packing::take(summary);
  return ItemView::from_bytes(packing::take(summary));
}

void read_terms(const Rule& rule, std::string_view summary, std::vector<ValueView>& terms,
                std::vector<std::string_view>& faults) {
  terms.clear();
  faults.clear();
  take_fault(summary);
  packing::take(summary);
  packing::take(summary);
  for (const Expr& term : rule.terms) {
    Fold fold = Fold::take(summary);
    if (rule.aggregates) fold = fold.finished(term);
    terms.push_back(fold.value);
    faults.push_back(fold.fault);
  }
}

}  // namespace prejoin
