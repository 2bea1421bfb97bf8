#include "plan/statement_edits.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "plan/item_update.h"
#include "plan/sample_members.h"
#include "rules/guard.h"
#include "rules/new_member.h"
#include "rules/touch.h"
#include "sql/query_error.h"
#include "sql/relation.h"
#include "value/json.h"

namespace prejoin {
namespace {

constexpr std::size_t siblings_looked_at = 20;
constexpr std::size_t keys_checked_at_once = 4096;

// The stored paths that decide whether the statement applies to an item, and what it writes there.
std::vector<Path> paths_read_by(const Statement& statement, const EditTarget& target, const Projection& by_queries) {
  std::vector<Path> reads = target.entity.reads;
  const auto note = [&](const Expr& node) {
    if (node.op != Op::path || std::ranges::contains(target.entity.captures, node.path.root())) return;
    reads.push_back(node.path.has_wildcard() ? node.path.prefix(1) : node.path);
  };
  statement.where.walk(note);
  for (const Action& action : statement.actions) action.value.walk(note);
  for (const std::string& name : by_queries.value_or(std::vector<std::string>())) {
    if (!target.table->key.has(name)) reads.push_back(Path::attribute(name));
  }
  keep_outermost(reads);
  return reads;
}

Error key_in_use(const Key& key) {
  return {ErrorCode::refused, fmt::format("The key {} is taken.", key_text(key)),
          "Give each item a key that is free. One that this plan gives up is free only for a later plan."};
}

Error exists_already(const Key& key) {
  return {ErrorCode::refused, fmt::format("{} exists already.", key_text(key)), "Use UPDATE to change it."};
}

}  // namespace

class StatementRunner::Run {
 public:
  Run(StatementRunner& runner, std::uint32_t number, const ItemFilter& filter)
      : runner_(&runner),
        context_(&runner.context_),
        statement_(&runner.statements_[number - 1]),
        number_(number),
        filter_(&filter),
        target_(&runner.targets_.at(statement_->target)),
        table_(target_->table),
        edits_(&runner.edits()) {}

  std::uint64_t run() {
    if (statement_->kind != Statement::Kind::insert) {
      change_items();
    } else if (statement_->feeds.empty()) {
      insert(statement_->item, "");
    } else {
      insert_rows();
    }
    check_new_keys();
    return edited_;
  }

 private:
  [[nodiscard]] bool lets_through(const Key& key) const { return !*filter_ || (*filter_)(table_->alias, key); }

  void keep(const Key& key, ItemEdit edit) {
    ++edited_;
    if (runner_->streamed_to_ != nullptr) {
      runner_->streamed_to_->add(*table_, key, std::move(edit));
    } else {
      edits_->put(*table_, key, edit);
    }
  }

  void change_items() {
    ItemChoice choice(*statement_, *target_, *context_);
    ItemUpdate update(*statement_, *target_, choice.joined_query(), *context_->job);
    const Projection by_queries = choice.attributes_read();
    const std::vector<Path> reads = paths_read_by(*statement_, *target_, by_queries);
    const bool may_move = may_move_items(*statement_, *target_);
    choice.for_each([&](const ChosenItem& item) {
      if (!lets_through(item.key)) return;
      ItemEdit edit = item.earlier != nullptr ? *item.earlier : ItemEdit{.before = Item(item.scope.subject)};
      edit.reads.append_range(reads);
      if (!by_queries) {
        for (const Field field : item.scope.subject.fields()) edit.reads.push_back(Path::attribute(field.name));
      }
      if (statement_->kind == Statement::Kind::remove) {
        edit.after = {};
        edit.note_write({}, number_);
      } else {
        update.apply(item, number_, edit);
      }
      const Key new_key = may_move ? table_->key.key_of(edit.after) : Key();
      if (new_key && new_key != table_->key.key_of(item.scope.subject)) {
        const FeedQuery* rows = choice.joined_query();
        move(item.key, new_key, std::move(edit), rows == nullptr ? "" : ", with " + rows->place(item.rows.front()));
      } else {
        keep(item.key, std::move(edit));
      }
    });
    if (*filter_) return;
    update.refuse_unseen_members();
    choice.tell_if_none_fits();
  }

  void move(const Key& key, const Key& new_key, ItemEdit edit, const std::string& row) {
    const std::string place = key_text(key) + row;
    if (new_key != key) {
      if (edits_->has(*table_, new_key) || edits_->origin_of(*table_, new_key)) throw key_in_use(new_key).at(place);
      expect_free(new_key, place);
    }
    if (edit.before) {
      keep(key, std::move(edit));
      return;
    }
    // It is not stored yet, so it is added under its new key.
    edits_->put(*table_, key, {});
    keep(new_key, std::move(edit));
  }

  void expect_free(const Key& key, std::string place) {
    new_keys_.emplace(key, std::move(place));
    if (new_keys_.size() == keys_checked_at_once) check_new_keys();
  }

  void check_new_keys() {
    if (new_keys_.empty()) return;
    const std::map<Key, std::string> places = std::exchange(new_keys_, {});
    const Key taken = context_->tables->first_stored(*table_, {std::from_range, std::views::keys(places)});
    if (!taken) return;
    const Error error = statement_->kind == Statement::Kind::insert ? exists_already(taken) : key_in_use(taken);
    throw places.at(taken).empty() ? error : error.at(places.at(taken));
  }

  const std::vector<Item>& siblings() {
    const auto [known, is_new] = runner_->siblings_.try_emplace(target_->entity.name);
    if (is_new) known->second = sample_members(*context_->data, target_->entity, siblings_looked_at, *context_->job);
    return known->second;
  }

  void insert_rows() {
    FeedQuery rows(*statement_, statement_->feeds.front(), *target_, *context_);
    if (rows.count() == 0) context_->job->progress().note("The query of the INSERT gives no rows.");
    context_->job->progress().begin("Staging the new items of " + table_->alias, rows.count());
    rows.for_each([&](const FeedRow& row) {
      insert(item_of(rows, row), rows.place({.number = row.number}));
      context_->job->progress().advance(1);
    });
  }

  // The other columns go on top of _item.
  static Item item_of(const FeedQuery& rows, const FeedRow& row) {
    std::vector<Field> fields;
    ItemView whole;
    for (std::size_t at = 0; at < row.values.size(); ++at) {
      const std::string& name = rows.label(at).root();
      if (name == sql::raw_item_column) {
        whole = row.values[at];
      } else {
        fields.push_back({name, row.values[at]});
      }
    }
    const auto named = std::ssize(fields);
    for (const Field field : whole.fields()) {
      if (!std::ranges::contains(fields.begin(), fields.begin() + named, field.name, &Field::name))
        fields.push_back(field);
    }
    return Value::map(std::move(fields));
  }

  void insert(const Item& given, std::string place) {
    Key free_key;
    try {
      free_key = add_item(given);
    } catch (const Error& error) {
      throw place.empty() ? error : error.at(place);
    }
    if (free_key) expect_free(free_key, std::move(place));
  }

  // Returns its key, if the table must not have that yet.
  Key add_item(const Item& given) {
    Item item = new_member(given, target_->entity, *table_);
    const Key key = table_->key.key_of(item);
    if (key && !lets_through(key)) return {};
    if (!target_->entity.captures.empty()) item = with_captures_as(siblings(), item, given, target_->entity);
    check_storable(*table_, item, "INSERT");
    std::optional<ItemEdit> earlier = edits_->find(*table_, key);
    if (earlier && earlier->after && is_from_this_statement(*earlier)) {
      if (earlier->after == item) return {};
      throw bad_input(fmt::format("Two rows want different values for {}.", key_text(key)),
                      "Keep one row for each item.");
    }
    if (edits_->origin_of(*table_, key)) throw exists_already(key);
    if (earlier && earlier->after) throw key_in_use(key);
    ItemEdit edit = std::move(earlier).value_or(ItemEdit());
    edit.after = std::move(item);
    const bool replaces = static_cast<bool>(edit.before);
    if (replaces) {
      note_replacement(edit);
    } else {
      edit.note_write({}, number_);
    }
    keep(key, std::move(edit));
    return replaces ? Key() : key;
  }

  [[nodiscard]] bool is_from_this_statement(const ItemEdit& edit) const {
    return !edit.before && edit.statements.back() == number_;
  }

  // Deleted and added again, it is an update of every attribute, by both statements. Its `touch` goes on from where it
  // was, or the application could take the new item for the old one.
  void note_replacement(ItemEdit& edit) const {
    edit = {.before = edit.before, .after = edit.after, .reads = edit.reads, .replaced = true};
    for (const Path& touch : touched_paths(context_->data->table(table_->alias), edit.after)) {
      if (value_at(edit.after, touch)) continue;
      if (Item kept = with_value_at(edit.after, touch, value_at(edit.before, touch))) edit.after = std::move(kept);
    }
    for (const Item* version : {&edit.before, &edit.after}) {
      for (const Field field : (*version)->fields()) edit.note_write(Path::attribute(field.name), 0);
    }
  }

  StatementRunner* runner_;
  const EditContext* context_;
  const Statement* statement_;
  std::uint32_t number_;
  const ItemFilter* filter_;
  const EditTarget* target_;
  const TableSchema* table_;
  EditStore* edits_;
  std::map<Key, std::string> new_keys_;  // not yet known to be free, each with its place for an error
  std::uint64_t edited_ = 0;
};

StatementRunner::StatementRunner(Dataset& data, std::span<const Statement> statements, std::string_view text,
                                 const EditOptions& options, const Job& job)
    : statements_(statements),
      text_(text),
      tables_(data, options.memory_bytes, job),
      context_{&data, &options, &tables_, &job} {
  for (const Statement& statement : statements) {
    try {
      if (statement.kind == Statement::Kind::select) {
        throw bad_input("A SELECT changes nothing, so there is nothing to plan.",
                        "Use UPDATE, INSERT or DELETE, or run it with `prejoin sql`.");
      }
      if (!targets_.contains(statement.target))
        targets_.emplace(statement.target, find_target(data, statement.target, job));
    } catch (const Error&) {
      rethrow_with_line(statement, text, options);
    }
    if (statement.kind != Statement::Kind::insert) tables_.expect_edits_of(targets_.at(statement.target));
  }
}

std::uint64_t StatementRunner::run(std::uint32_t number, const ItemFilter& filter) {
  try {
    return Run(*this, number, filter).run();
  } catch (const Error&) {
    rethrow_with_line(statements_[number - 1], text_, *context_.options);
  }
}

EditPlanSummary StatementRunner::summary(const std::string& statements) {
  const auto reaches = [&](const Statement& each) {
    return may_reach_other_items(each, targets_.at(each.target), *context_.data);
  };
  return {statements, static_cast<std::uint32_t>(statements_.size()), edits().changed_items(),
          std::ranges::any_of(statements_, reaches)};
}

void StatementRunner::write_plan(const std::string& path, const std::string& statements,
                                 std::span<const RuleRef> also) {
  EditStager stager(path, *context_.data, summary(statements), context_.options->memory_bytes, *context_.job);
  for (const auto& [alias, table] : context_.data->tables()) {
    edits().for_each(*table.schema, [&](const Key& key, ItemEdit edit) {
      context_.job->check_stop();
      stager.add(*table.schema, key, std::move(edit));
    });
  }
  stager.finish(also);
}

void StatementRunner::run_into_plan(std::uint32_t first, const std::string& path, const std::string& statements) {
  // Nothing will ask what a lone statement has made of an item, unless it gives items new keys.
  const Statement& only = statements_.front();
  std::optional<EditStager> stager;
  if (statements_.size() == 1 && only.kind != Statement::Kind::insert &&
      !may_move_items(only, targets_.at(only.target)))
    streamed_to_ =
        &stager.emplace(path, *context_.data, summary(statements), context_.options->memory_bytes, *context_.job);
  std::uint64_t edited = 0;
  for (std::uint32_t number = first; number <= statements_.size(); ++number) edited += run(number);
  if (edited == 0) {
    throw Error(ErrorCode::not_found, "No item is edited, so there is nothing to plan.",
                "Run the query with `prejoin sql` to see its rows, and check what the WHERE pairs them with.");
  }
  stager ? stager->finish({}) : write_plan(path, statements);
}

void rethrow_with_line(const Statement& statement, std::string_view text, const EditOptions& options) {
  const auto line = [&](std::size_t offset) {
    return fmt::format("{} {}", options.file.empty() ? "Line" : options.file + ", line", line_at(text, offset));
  };
  try {
    throw;
  } catch (const sql::QueryError& error) {
    const std::size_t column = error.offset() - (text.substr(0, error.offset()).rfind('\n') + 1) + 1;
    throw error.at(fmt::format("{}, column {}", line(error.offset()), column));
  } catch (const Error& error) {
    const bool is_plain = options.file.empty() && !text.substr(0, text.find_last_not_of("\r\n")).contains('\n');
    if (is_plain || error.code() == ErrorCode::stopped) throw;
    throw error.at(line(statement.offset));
  }
}

}  // namespace prejoin
