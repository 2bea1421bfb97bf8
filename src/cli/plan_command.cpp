#include "base/file.h"
#include "cli/plan_view.h"
#include "expr/parser.h"
#include "ops/plans/stage.h"

namespace prejoin::cli {
namespace {

void read_statements(StageOptions& options) {
  if (!options.statements.empty()) throw bad_input("There is both a statement and -f.", "Give one of them.");
  const bool is_input = options.statements_file == "-";
  options.statements = read_file(is_input ? "/dev/stdin" : options.statements_file, max_expression_bytes);
  if (is_input) options.statements_file = "standard input";
  // It must not pass for no statement, which means the repair of all drift.
  if (options.statements.empty())
    throw bad_input("There is no statement in " + options.statements_file + ".", "Write an UPDATE, INSERT or DELETE.");
}

Exit run_plan(StageOptions options, Invocation& invocation) {
  if (options.statements.ends_with(".sql") && !options.statements.contains(' '))
    throw bad_input("That is a file's name, and no statement.", "Put -f before it.");
  if (!options.statements_file.empty()) read_statements(options);
  print_staged(invocation.run(ops::stage, options), invocation.format);
  return Exit::done;
}

Command plan_command() {
  auto options = std::make_shared<StageOptions>();
  return {
      .name = "plan",
      .summary = "Stage the repair of all drift, or an edit with its fan-out, as a priced diff",
      .details =
          "Writes a plan file and changes no table. With no statement, the plan repairs all that `audit` finds. With "
          "UPDATE, INSERT or DELETE statements, of entities or tables, it holds those edits and every copy that must "
          "follow.",
      .examples = {"prejoin plan -o fix.plan", "prejoin plan -o fix.plan --rule post-author --from export/",
                   R"(prejoin plan -o rename.plan "UPDATE user SET name = 'Mara V.' WHERE userId = '12'")",
                   "prejoin plan -o step.plan -f migrations/007.sql", "prejoin plan -o again.plan --retry rename.plan"},
      .options = {{"statement", "Edits to stage, separated by semicolons", &options->statements},
                  {.names = "-o,--output",
                   .help = "The plan to write",
                   .target = &options->path,
                   .value_name = "FILE",
                   .required = true},
                  {"-f,--file", "Read the statements from this file; - for standard input", &options->statements_file,
                   "FILE"},
                  {"--where", "Repair only the holders that meet this condition", &options->where, "CONDITION"},
                  {"--rule", "Repair the drift of this rule alone", &options->rules, "NAME"},
                  {"--resume", "Go on with an interrupted scan of DynamoDB", &options->resume},
                  {"--retry", "Stage again what this plan certainly did not write, against today's values",
                   &options->retries, "PLAN"}},
      .formats = {Format::table, Format::json, Format::markdown},
      .run = [options](Invocation& invocation) { return run_plan(*options, invocation); },
  };
}

const Registration plan_registration(plan_command);

}  // namespace
}  // namespace prejoin::cli
