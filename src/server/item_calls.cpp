#include "app/audit.h"
#include "app/browse.h"
#include "app/item_edit.h"
#include "server/call.h"
#include "value/json.h"

namespace prejoin::server {
namespace {

BrowseOptions browse_options(const Call& call) {
  BrowseOptions options{.table = call.text("table"),
                        .entity = call.text("entity"),
                        .index = call.text("index"),
                        .filter = call.text("filter"),
                        .limit = call.count("limit"),
                        .check_all = call.flag("check_all")};
  if (const ValueView link = call.arguments["link"]) {
    options.link = {.rule = std::string(link["rule"].text()),
                    .side = link["side"].text() == "source" ? Side::source : Side::holder,
                    .ref = parse_typed_json(plain_json(link["ref"]))};
  }
  return options;
}

Item given_item(const Call& call) { return call.arguments["item"] ? parse_item_json(call.text("item")) : Item(); }

const TableSchema& given_table(const Call& call) {
  return call.workspace.catalog().keyed_table(call.text("table"), call.job);
}

void estimate_items(Call& call) {
  write_read_estimate(call.result, estimate_browse(call.workspace, browse_options(call), call.job));
}

void list_items(Call& call) {
  const BrowseOptions options = browse_options(call);
  call.confirm_cost("This read", estimate_browse(call.workspace, options, call.job).dollars_at_most);
  if (options.check_all) {
    call.confirm_cost("Checking every rule", audit_cost(call.workspace, {.sample = options.limit}, call.job));
  }
  write_listing(call.result, browse(call.workspace, options, call.job));
}

void item_as_fields(Call& call) { call.result.raw(item_fields_json(given_table(call), given_item(call))); }

void item_edit_as_statement(Call& call) {
  const Item after = call.arguments["fields"] ? item_of_fields(call.json("fields")) : Item();
  call.result.value(edit_statement(given_table(call), given_item(call), after));
}

}  // namespace

Handlers item_calls() {
  return {{"estimate", estimate_items},
          {"items", list_items},
          {"item_fields", item_as_fields},
          {"item_edit", item_edit_as_statement}};
}

}  // namespace prejoin::server
