#include "sql/narrowing.h"

#include <algorithm>

#include "sql/syntax.h"

namespace prejoin::sql {
namespace {

// DuckDB reads these as functions where there is no such column.
bool is_value_keyword(const std::string& folded_name) {
  return folded_name.starts_with("current_") || folded_name.starts_with("localtime") || folded_name == "session_user";
}

// Whether each row that a SELECT gives, before ORDER BY, DISTINCT and LIMIT, comes from one row of its FROM alone.
bool goes_row_by_row(ValueView select) {
  return !select["group_sets"] && !select["group_expressions"] && !select["having"] && !select["qualify"] &&
         select["aggregate_handling"].text() == "STANDARD_HANDLING" && is_row_by_row(select["select_list"]);
}

// Whether a FROM has nothing that makes one row's part in it depend on the other rows of its table.
bool is_plain_from(ValueView from) {
  if (from["sample"]) return false;
  if (!has_type(from, "JOIN")) return has_type(from, "BASE_TABLE") || has_type(from, "SUBQUERY") || from["function"];
  const std::string_view how = from["ref_type"].text();
  const std::string_view type = from["join_type"].text();
  return (how == "REGULAR" || how == "CROSS") && type != "SEMI" && type != "ANTI" && is_plain_from(from["left"]) &&
         is_plain_from(from["right"]);
}

// Every condition here fails on NULL. So a row that fails one can be left out even on the side of an outer join that
// is filled with NULLs: whatever takes its place fails too.
class Narrowing {
 public:
  Narrowing(Outline& outline, std::size_t scope, const std::vector<JoinSides>& joins)
      : outline_(&outline), scope_index_(scope), scope_(&outline.scopes[scope]) {
    for (const std::size_t index : scope_->references) {
      if (!reference(index).hidden) visible_.push_back(index);
    }
    merges_outer_columns_ = std::ranges::any_of(joins, [](const JoinSides& join) {
      return join.node["using_columns"] && join.node["join_type"].text() != "INNER";
    });
  }

  void mark_outward_looks() {
    if (!scope_->sees_outer_tables) return;
    const bool any = std::ranges::any_of(outline_->mentions, [&](const Mention& mention) {
      return !mention.qualified && outline_->within(mention.scope, scope_index_) &&
             std::ranges::none_of(visible_, [&](std::size_t index) { return has_fixed(index, mention.column); });
    });
    for (const std::size_t index : scope_->references) reference(index).looks_outward = any;
  }

  void add_join(const JoinSides& join) {
    const std::string_view type = join.node["join_type"].text();
    std::vector<std::size_t> narrowed;
    if (type == "INNER" || type == "SEMI" || type == "RIGHT") narrowed.append_range(join.left);
    if (type == "INNER" || type == "SEMI" || type == "LEFT" || type == "ANTI") narrowed.append_range(join.right);
    std::vector<std::size_t> both = join.left;
    both.append_range(join.right);
    for (const ValueView conjunct : conjuncts_of(join.node["condition"])) add(conjunct, both, narrowed);
    for (const ValueView column : join.node["using_columns"].elements()) {
      add_using(std::string(column.text()), join.left, join.right, narrowed);
      add_using(std::string(column.text()), join.right, join.left, narrowed);
    }
  }

  // Whether the tests say all that the condition does.
  bool add_where(ValueView where) {
    bool complete = true;
    for (const ValueView conjunct : conjuncts_of(where)) complete &= add(conjunct, visible_, visible_);
    return complete;
  }

  // Conditions on the keys of a CTE or a subquery, for its reference to adopt.
  void add_view_tests(ValueView select) {
    if (scope_->views.empty() || scope_->sees_outer_tables || select["sample"] ||
        !is_plain_from(select["from_table"])) {
      return;
    }
    for (const ValueView conjunct : conjuncts_of(select["where_clause"])) {
      std::optional<NamedTest> named = test_of(conjunct);
      if (!named) continue;
      const std::vector<std::string> parts = name_parts(named->name);
      const ColumnName resolved = resolve_name(*outline_, scope_index_, parts);
      const std::string name = folded(parts.back());
      const bool is_its_own = parts.size() == 1 && !has_type(select["from_table"], "JOIN") &&
                              !scope_->aliases.contains(name) && !outline_->table_aliases.contains(name);
      if (!is_its_own && (parts.size() != 2 || !resolved.viewed)) continue;
      Reference& viewed = reference(resolved.viewed.value_or(scope_->views.begin()->second));
      if (viewed.passes_rows_on && viewed.source.key_type(parts.back()) != Type::absent &&
          !outline_->scopes[viewed.scope].aliases.contains(name)) {
        named->test.attribute = parts.back();
        viewed.view_tests.push_back(std::move(named->test));
      }
    }
  }

  void add_limit(ValueView select, Reference& only) {
    if (!only.narrowable || only.looks_outward) return;
    std::optional<std::uint64_t> rows;
    for (const ValueView modifier : select["modifiers"].elements()) {
      if (has_type(modifier, "LIMIT_MODIFIER")) {
        const auto count = count_in(modifier["limit"]);
        const auto offset = modifier["offset"] ? count_in(modifier["offset"]) : 0;
        if (count && offset) rows = *count + *offset;
      } else if (!has_type(modifier, "ORDER_MODIFIER") || !add_order(only, modifier["orders"])) {
        return;
      }
    }
    only.selection.limit = rows;
  }

 private:
  struct Target {
    std::size_t reference;
    std::string attribute;
    std::vector<std::size_t> rivals{};
  };

  Reference& reference(std::size_t index) { return outline_->references[index]; }
  bool has_fixed(std::size_t index, const std::string& column) { return reference(index).source.has_fixed(column); }

  static std::optional<std::uint64_t> count_in(ValueView node) {
    const Value count = literal_of(node);
    if (!count->is(Type::number) || count->text().size() > 15 ||
        count->text().find_first_of("-.") != std::string::npos) {
      return std::nullopt;
    }
    return static_cast<std::uint64_t>(count->to_double());
  }

  bool add_order(Reference& only, ValueView orders) {
    const ValueView name = orders.at(0)["expression"];
    const std::vector<Target> targets = targets_of(name, visible_, visible_);
    if (orders.count() != 1 || targets.empty() || scope_->aliases.contains(folded(targets.front().attribute))) {
      return false;
    }
    only.order_by = targets.front().attribute;
    only.descending = has_type(orders.at(0), "DESCENDING");
    return true;
  }

  // The references among `narrowed` whose attribute a name may be, where it can be any of `in_sight`.
  std::vector<Target> targets_of(ValueView name, const std::vector<std::size_t>& in_sight,
                                 const std::vector<std::size_t>& narrowed) {
    const std::vector<std::string> parts = name_parts(name);
    if (parts.empty()) return {};
    const ColumnName resolved = resolve_name(*outline_, scope_index_, parts);
    if (parts.size() != resolved.part + 1) return {};
    if (resolved.part == 0) return targets_of(parts.back(), in_sight, narrowed);
    if (!resolved.reference || !can_narrow(*resolved.reference, parts.back(), narrowed)) return {};
    return {{*resolved.reference, parts.back()}};
  }

  std::vector<Target> targets_of(const std::string& column, const std::vector<std::size_t>& in_sight,
                                 const std::vector<std::size_t>& narrowed) {
    const std::string name = folded(column);
    const bool can_be_nothing_else = scope_->only_references() && !scope_->aliases.contains(name) &&
                                     !outline_->table_aliases.contains(name) && !is_value_keyword(name) &&
                                     (in_sight.size() == 1 || !scope_->sees_outer_tables);
    std::vector<Target> targets;
    for (const std::size_t index : in_sight) {
      if (!can_narrow(index, column, narrowed)) continue;
      if (has_fixed(index, column)) {
        targets.push_back({index, column});
      } else if (can_be_nothing_else) {
        std::erase(targets.emplace_back(index, column, in_sight).rivals, index);
      }
    }
    return targets;
  }

  bool can_narrow(std::size_t index, const std::string& column, const std::vector<std::size_t>& narrowed) {
    return std::ranges::contains(narrowed, index) && reference(index).narrowable && column != raw_item_column;
  }

  // Whether the conjunct became a test that says all that it does.
  bool add(ValueView conjunct, const std::vector<std::size_t>& in_sight, const std::vector<std::size_t>& narrowed) {
    if (std::optional<NamedTest> named = test_of(conjunct)) {
      bool added = false;
      for (const Target& target : targets_of(named->name, in_sight, narrowed)) {
        if (!target.rivals.empty()) continue;
        named->test.attribute = target.attribute;
        reference(target.reference).selection.tests.push_back(named->test);
        added = true;
      }
      return added && named->complete;
    }
    if (has_type(conjunct, "COMPARE_EQUAL")) {
      add_link(conjunct["left"], link_to(conjunct["right"], scope_index_, in_sight), in_sight, narrowed);
      add_link(conjunct["right"], link_to(conjunct["left"], scope_index_, in_sight), in_sight, narrowed);
      add_link(conjunct["left"], link_to_subquery(conjunct["right"], "SCALAR"), in_sight, narrowed);
    } else if (conjunct["comparison_type"].text() == "COMPARE_EQUAL") {
      add_link(conjunct["child"], link_to_subquery(conjunct, "ANY"), in_sight, narrowed);
    }
    return false;
  }

  void add_link(ValueView side, std::optional<Link> link, const std::vector<std::size_t>& in_sight,
                const std::vector<std::size_t>& narrowed) {
    if (!link) return;
    if (side["function_name"].text() == "||" && literal_of(side["children"].at(0))->is(Type::string)) {
      link->prefix = literal_of(side["children"].at(0))->text();
      side = side["children"].at(1);
    }
    for (const Target& target : targets_of(side, in_sight, narrowed)) add_link(target, *link);
  }

  void add_link(const Target& target, Link link) {
    Reference& narrowed = reference(target.reference);
    const bool constant = link.sources.empty();
    std::erase(link.sources, target.reference);
    if (narrowed.source.key_type(target.attribute) == Type::absent || (!constant && link.sources.empty())) return;
    link.attribute = target.attribute;
    link.rivals = target.rivals;
    narrowed.links.push_back(std::move(link));
  }

  void add_using(const std::string& column, const std::vector<std::size_t>& side,
                 const std::vector<std::size_t>& other_side, const std::vector<std::size_t>& narrowed) {
    if (other_side.empty() || !scope_->only_references() || (merges_outer_columns_ && other_side.size() > 1)) return;
    if (!std::ranges::all_of(other_side, [&](std::size_t index) { return reference(index).narrowable; })) return;
    const Link link{.formula = {"c0", {column}}, .sources = other_side, .source_is_certain = other_side.size() == 1};
    for (const Target& target : targets_of(column, side, narrowed)) add_link(target, link);
  }

  // A link, with no attribute yet, to the values of an expression over one reference.
  std::optional<Link> link_to(ValueView expression, std::size_t scope, const std::vector<std::size_t>& in_sight) {
    Link link;
    const auto write_name = [&](ValueView name) -> std::optional<std::string> {
      const std::vector<std::string> parts = name_parts(name);
      const ColumnName resolved = resolve_name(*outline_, scope, parts);
      std::vector<std::size_t> sources = in_sight;
      if (resolved.part == 1) {
        const bool viewed =
            resolved.viewed && !outline_->scopes[reference(*resolved.viewed).scope].aliases.contains(folded(parts[1]));
        if ((!resolved.reference && !viewed) || resolved.crosses_subquery_in_from) return std::nullopt;
        sources = {viewed ? *resolved.viewed : *resolved.reference};
      } else if (merges_outer_columns_) {
        return std::nullopt;
      }
      std::erase_if(sources, [&](std::size_t index) { return !reference(index).narrowable; });
      if (sources.empty() || (!link.formula.columns.empty() && sources != link.sources)) return std::nullopt;
      link.sources = sources;
      link.source_is_certain &= resolved.reference.has_value();
      std::vector<std::string>& columns = link.formula.columns;
      if (!std::ranges::contains(columns, parts[resolved.part])) columns.push_back(parts[resolved.part]);
      std::string sql = "c" + std::to_string(std::ranges::find(columns, parts[resolved.part]) - columns.begin());
      for (std::size_t part = resolved.part + 1; part < parts.size(); ++part) sql += "." + quoted_name(parts[part]);
      return sql;
    };
    std::optional<std::string> sql = formula_sql(expression, write_name);
    if (!sql) return std::nullopt;
    link.formula.sql = std::move(*sql);
    return link;
  }

  // k IN (SELECT x FROM t WHERE ...): whatever else the subquery does, its values are among those of x.
  std::optional<Link> link_to_subquery(ValueView subquery, std::string_view kind) {
    const ValueView select = subquery["subquery"]["node"];
    const std::optional<std::size_t> position = position_of(select["from_table"]);
    if (subquery["subquery_type"].text() != kind || !has_type(select["from_table"], "BASE_TABLE") || !position ||
        select["select_list"].count() != 1) {
      return std::nullopt;
    }
    for (std::size_t index = 0; index < outline_->references.size(); ++index) {
      if (reference(index).begin == *position)
        return link_to(select["select_list"].at(0), reference(index).scope, {index});
    }
    return std::nullopt;
  }

  Outline* outline_;
  std::size_t scope_index_;
  const QueryScope* scope_;
  std::vector<std::size_t> visible_;
  bool merges_outer_columns_ = false;  // then a bare name may stand for the column of either side
};

}  // namespace

ColumnName resolve_name(const Outline& outline, std::size_t scope, const std::vector<std::string>& parts) {
  if (parts.size() < 2) return {};
  const std::string table = folded(parts.front());
  ColumnName resolved{.part = 1};
  for (; scope != 0; scope = outline.scopes[scope].parent) {
    for (const std::size_t index : outline.scopes[scope].references) {
      if (folded(outline.references[index].alias) == table) resolved.reference = index;
    }
    if (outline.scopes[scope].views.contains(table)) resolved.viewed = outline.scopes[scope].views.at(table);
    if (resolved.reference || outline.scopes[scope].other_tables.contains(table)) return resolved;
    resolved.crosses_subquery_in_from |= !outline.scopes[scope].in_expression;
  }
  return {};
}

void narrow_scope(Outline& outline, std::size_t scope, ValueView select, const std::vector<JoinSides>& joins) {
  Narrowing narrowing(outline, scope, joins);
  narrowing.mark_outward_looks();
  for (const JoinSides& join : joins) narrowing.add_join(join);
  narrowing.add_view_tests(select);
  const bool complete = narrowing.add_where(select["where_clause"]);
  const QueryScope& narrowed = outline.scopes[scope];
  if (narrowed.references.size() != 1 || !narrowed.only_references() || !goes_row_by_row(select)) return;
  Reference& only = outline.references[narrowed.references.front()];
  only.passes_rows_on = std::ranges::all_of(elements_of(select["modifiers"]),
                                            [](ValueView modifier) { return has_type(modifier, "ORDER_MODIFIER"); });
  if (complete) narrowing.add_limit(select, only);
}

}  // namespace prejoin::sql
