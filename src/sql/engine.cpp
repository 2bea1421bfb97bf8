#include "sql/engine.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "sql/binding.h"
#include "sql/json_order.h"
#include "sql/table_function.h"
#include "value/json.h"

namespace prejoin::sql {
namespace {

constexpr std::string_view keep_result = "CREATE TABLE result AS ";
constexpr int max_tree_depth = 1000;

bool is_any_of(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.is(word); });
}

QueryError only_reads(const Token& token) {
  return {
      Error(ErrorCode::refused, fmt::format("This is no query: it begins with `{}`.", token.spelling.substr(0, 40)),
            "Write SELECT, EXPLAIN, DESCRIBE, SUMMARIZE or SHOW TABLES to read, or stage an edit with UPDATE, INSERT "
            "or DELETE. To save a result, use --output."),
      token.begin};
}

// One statement, with spaces for all that comes before the query, so that places are those of the user's text.
struct QueryText {
  std::string query;
  bool explain = false;
  bool analyze = false;

  explicit QueryText(std::string_view text) {
    if (text.size() > max_query_bytes) {
      throw bad_input("The query is longer than 1 MB.", "Put long lists in a file, and join with it.");
    }
    if (!is_utf8(text) || text.contains('\0')) throw bad_input("The query is not UTF-8 text.", "Save it as UTF-8.");
    const std::vector<std::string_view> statements = split_statements(text);
    if (statements.empty()) throw bad_input("There is no query.", "SHOW TABLES lists what you can select from.");
    const auto offset_of = [&](std::string_view part) { return static_cast<std::size_t>(part.data() - text.data()); };
    if (statements.size() > 1) {
      throw QueryError(bad_input("There is more than one statement.", "Run them one at a time."),
                       offset_of(statements[1]));
    }
    const std::vector<Token> tokens = tokenize(text.substr(0, offset_of(statements[0]) + statements[0].size()));
    std::size_t first = token_at(tokens, offset_of(statements[0]));
    explain = tokens[first].is("EXPLAIN") && first + 1 < tokens.size();
    analyze = explain && tokens[first + 1].is("ANALYZE") && first + 2 < tokens.size();
    first += analyze ? 2 : explain ? 1 : 0;
    if (explain && is_edit(tokens[first].spelling)) {
      throw QueryError(bad_input("EXPLAIN is for queries.", "`prejoin expr` shows the request that an edit makes."),
                       tokens[first].begin);
    }
    if (!is_any_of(tokens[first], {"SELECT", "WITH", "FROM", "VALUES", "TABLE", "(", "PIVOT", "UNPIVOT", "PIVOT_WIDER",
                                   "PIVOT_LONGER", "DESCRIBE", "DESC", "SUMMARIZE", "SHOW"})) {
      throw only_reads(tokens[first]);
    }
    query.assign(tokens[first].begin, ' ')
        .append(text.substr(tokens[first].begin, tokens.back().end() - tokens[first].begin));
    // DuckDB counts a leading zero as a digit, and so would take a fraction of 38 digits for a double.
    for (const Token& token : tokens) {
      if (token.spelling.starts_with("0.") && token.spelling.size() == 40) query[token.begin] = ' ';
    }
  }
};

std::size_t byte_of_character(std::string_view text, std::size_t characters) {
  const auto found = std::ranges::find_if(
      text, [&](char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U && characters-- == 0; });
  return static_cast<std::size_t>(found - text.begin());
}

// The parse tree is read as a DynamoDB value, which cannot hold 1e300. No read depends on an inexact literal.
std::string without_doubles(std::string tree) {
  constexpr std::string_view before = R"({"id":"DOUBLE"},"is_null":false,"value":)";
  for (std::size_t at = tree.find(before); at != std::string::npos; at = tree.find(before, at)) {
    at += before.size();
    std::fill(&tree[at], &tree[tree.find('}', at)], ' ');
    tree[at] = '0';
  }
  return tree;
}

// `call` is one of DuckDB's json_serialize functions, less its closing options.
Value serialized(const Database& database, const std::string& call) {
  std::string json;
  database.main()
      .ask("SELECT " + call + ", skip_null := true, skip_empty := true)")
      .each_row([&](std::span<const Cell> row) { json = row[0].value_or(""); });
  return parse_plain_json(without_doubles(json), max_tree_depth);
}

Outline outline_query(const Database& database, const std::string& query, const std::vector<Token>& tokens,
                      const Sources& sources) {
  const Value tree = serialized(database, "json_serialize_sql(" + quoted_text(query));
  if (!tree["error"].is_true() && tree["statements"].count() == 1)
    return outline_of(tree["statements"].at(0), tokens, sources);
  if (tree["error_type"].text() == "parser") {
    const Error error = bad_input(fmt::format("The query cannot be read: {}.", tree["error_message"].text()),
                                  "Correct it. A name that is a keyword, or that holds - or #, goes in double quotes.");
    if (!tree["position"]) throw Error(error);
    throw QueryError(error, byte_of_character(query, std::stoull(std::string(tree["position"].text()))));
  }
  const auto pivots = [](const Token& token) { return is_any_of(token, {"PIVOT", "PIVOT_WIDER"}); };
  if (std::ranges::none_of(tokens, pivots)) throw only_reads(tokens.front());
  return outline_of_unparsed(tokens, sources);
}

// Each row is SQL for its cells.
std::shared_ptr<const Result> result_of(std::unique_ptr<Database> database, std::string_view columns,
                                        const std::vector<std::string>& rows) {
  database->main().ask(fmt::format("CREATE TABLE result ({})", columns));
  if (!rows.empty()) database->main().ask(fmt::format("INSERT INTO result VALUES ({})", fmt::join(rows, "), (")));
  return std::make_shared<Result>(std::move(database));
}

std::shared_ptr<const Result> result_of_reads(std::unique_ptr<Database> database, const std::vector<ReadStep>& reads,
                                              bool done) {
  std::vector<std::string> rows;
  rows.reserve(reads.size());
  for (const ReadStep& step : reads) {
    rows.push_back(
        fmt::format("{}, {}, {}, {}, {}{}", quoted_text(step.source), quoted_text(step.route), quoted_text(step.detail),
                    quoted_text(step.attributes ? fmt::format("{}", fmt::join(*step.attributes, ", ")) : "all"),
                    step.estimated_units ? fmt::format("{}", *step.estimated_units) : "NULL",
                    done ? fmt::format(", {}", step.items) : ""));
  }
  const std::string columns = "source TEXT, route TEXT, detail TEXT, attributes TEXT, estimated_read_units DOUBLE";
  return result_of(std::move(database), done ? columns + ", items_read BIGINT" : columns, rows);
}

std::shared_ptr<const Result> result_of_sources(std::unique_ptr<Database> database, const Sources& sources) {
  std::vector<std::string> rows;
  for (const Source& source : sources.all()) {
    std::vector<std::string> keys;
    if (source.table != nullptr) keys = source.index != nullptr ? source.index->key.names() : source.table->key.names();
    if (source.entity != nullptr && !source.entity->captures.empty()) keys = source.entity->captures;
    rows.push_back(fmt::format("{}, {}, {}", quoted_text(source.text()), quoted_text(source.kind()),
                               quoted_text(fmt::format("{}", fmt::join(keys, ", ")))));
  }
  return result_of(std::move(database), "name TEXT, kind TEXT, key TEXT", rows);
}

// Absent where DuckDB gives none, as for a query of a CSV file or a PIVOT with no IN list.
Value bound_plan(const Database& database, const std::string& sql) {
  try {
    Value plan = serialized(database, "json_serialize_plan(" + quoted_text(sql) + ", optimize := false");
    return plan["error"].is_true() ? Value() : std::move(plan);
  } catch (const Error&) {
    return {};
  }
}

void check_json_order(const Database& database, const std::string& sql, const std::vector<std::string>& mixed,
                      std::vector<std::string>& notes) {
  if (mixed.empty()) return;
  const std::vector<Token> tokens = tokenize(sql);
  const Token& first_token = tokens.front();
  if (is_any_of(first_token, {"DESCRIBE", "DESC", "SHOW"})) return;
  // SUMMARIZE is how one finds a mixed column, so it must not fail on one.
  const Value plan = first_token.is("SUMMARIZE") ? Value() : bound_plan(database, sql);
  const std::optional<Error> error = plan ? json_order_error(plan, mixed) : json_order_error(tokens, mixed);
  if (error) throw Error(*error);
  if (plan) return;
  notes.push_back(fmt::format("Any order, min or max of `{}` is that of its text. {}", fmt::join(mixed, "` or `"),
                              cast_advice(mixed.front())));
}

// Runs the query into the table `result`, and gives the names of its columns where they are known.
std::vector<std::string> compute_result(const Database& database, const Outline& outline, Binding& binding,
                                        const Relations& relations, const Token& first_token,
                                        std::vector<std::string>& notes, const Job& job) {
  std::vector<std::string> names;
  std::string sql = binding.sql();
  while (outline.parsed && names.empty()) {
    try {
      names = database.main().column_names(sql);
    } catch (const Failure& failure) {
      job.check_stop();
      if (!binding.supply_missing(failure)) binding.report(failure, 0);
      sql = binding.sql();
    }
  }
  notes = binding.notes();
  check_json_order(database, sql, mixed_columns(relations), notes);
  for (std::size_t index = 0; !outline.parsed && index < outline.references.size(); ++index) {
    database.main().ask(
        fmt::format("CREATE VIEW {} AS FROM {}", quoted_name(outline.references[index].alias), relation_call(index)));
  }
  const bool is_select = !is_any_of(first_token, {"DESCRIBE", "DESC", "SUMMARIZE", "SHOW"});
  const std::string prefix = std::string(keep_result) + (is_select ? "" : "FROM (");
  job.progress().begin("Running the query", 0);
  try {
    database.run(prefix + sql + (is_select ? "" : ")"), job);
  } catch (const Failure& failure) {
    binding.report(failure, prefix.size());
  }
  for (std::string& name : names) name = binding.restored(name);
  return names;
}

}  // namespace

bool is_edit(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text.substr(0, max_query_bytes));
  return !tokens.empty() && is_any_of(tokens.front(), {"UPDATE", "INSERT", "DELETE"});
}

QueryOutcome run_query(std::string_view text, const Sources& sources, const QueryOptions& options, const Job& job) {
  const QueryText statement(text);
  const std::vector<Token> tokens = tokenize(statement.query);
  // The rest of the memory is for the rows as they were read, and for the reading.
  auto database = std::make_unique<Database>(options.memory_bytes / 2, options.local_files);
  if (tokens.size() <= 3 && tokens.front().is("SHOW") && tokens.back().is("TABLES")) {
    return {.result = result_of_sources(std::move(database), sources)};
  }

  Outline outline = outline_query(*database, statement.query, tokens, sources);
  check_key_slips(outline, tokens);
  BlockStore store(options.memory_bytes / 8);
  Reads reads(outline, sources, *database, store,
              {.memory_bytes = options.memory_bytes / 2,
               .pushdown = options.pushdown,
               .consistent = options.consistent,
               .approve = options.approve},
              job);
  QueryOutcome outcome;
  if (options.explain || (statement.explain && !statement.analyze)) {
    outcome.reads = reads.plan();
    outcome.explained = true;
    outcome.result = result_of_reads(std::move(database), outcome.reads, false);
    return outcome;
  }

  reads.read();
  outcome.reads = reads.steps();
  Binding binding(statement.query, tokens, outline, reads);
  std::vector<std::string> names =
      compute_result(*database, outline, binding, reads.relations(), tokens.front(), outcome.notes, job);
  if (statement.analyze) {
    database->main().ask("DROP TABLE result");
    outcome.result = result_of_reads(std::move(database), outcome.reads, true);
  } else {
    outcome.result = std::make_shared<Result>(std::move(database), std::move(names), binding.marks());
  }
  return outcome;
}

}  // namespace prejoin::sql
