// The expression builder, and cost and advice.
#include "app/advise.h"
#include "app/cost.h"
#include "app/expr.h"
#include "app/statement_form.h"
#include "server/call.h"

namespace prejoin::server {
namespace {

// Errors name a line and column of the workload, which here is JSON that the user never sees.
template <typename Use>
void with_workload(const Call& call, const Use& use) {
  try {
    use(parse_workload(call.json("workload"), ""));
  } catch (const Error& error) {
    if (!error.cause().starts_with(':')) throw;
    throw Error(error.code(), error.cause().substr(error.cause().find(' ') + 1), error.next_step());
  }
}

void build_code(Call& call) {
  const ExprOptions options{
      .statements = call.text("statements"), .upsert = call.flag("upsert"), .consistent = call.flag("consistent")};
  call.result.raw(built_requests_json(build_requests(call.workspace, options, call.job)));
}

void size_item(Call& call) { call.result.raw(item_cost_json(price_item(call.text("item"), call.workspace.options()))); }

void price_month(Call& call) {
  with_workload(call, [&](const Workload& workload) {
    call.result.raw(bill_json(price_workload(workload, call.workspace.options())));
  });
}

void measure_tables(Call& call) {
  call.confirm_cost("Measuring the tables", measuring_cost(call.workspace, call.job));
  call.session.measurements.set(std::make_shared<Measurements>(measure_workspace(call.workspace, call.job)));
  call.result.raw("null");
}

void give_advice(Call& call) {
  const auto measured = call.flag("measured") ? call.session.measurements.get() : nullptr;
  with_workload(call, [&](const Workload& workload) {
    call.result.raw(advice_json(advise(call.workspace, measured.get(), {.workload = workload}, call.job)));
  });
}

}  // namespace

Handlers design_calls() {
  return {{"form_choices", [](Call& call) { call.result.raw(form_choices_json()); }},
          {"form", [](Call& call) { call.result.raw(form_of_statements(call.text("statements"))); }},
          {"statements", [](Call& call) { call.result.value(statements_of_form(call.json("form"))); }},
          {"requests", build_code},
          {"regions", [](Call& call) { call.result.raw(priced_regions_json(call.workspace.options())); }},
          {"item_cost", size_item},
          {"bill", price_month},
          {"relationship_fields", [](Call& call) { call.result.raw(relationship_fields_json()); }},
          {"measure", measure_tables},
          {"advice", give_advice}};
}

}  // namespace prejoin::server
