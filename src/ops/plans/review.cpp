#include "ops/plans/review.h"

#include <fmt/format.h>

#include "base/text.h"
#include "expr/print.h"
#include "ops/context.h"
#include "plan/item_form.h"
#include "value/diff.h"
#include "workspace/command_line.h"

namespace prejoin {
namespace {

constexpr std::uint64_t largest_groups_shown = 10;

std::int64_t group_of_change(const Plan& plan, std::int64_t id) {
  std::optional<std::int64_t> group;
  plan.changes({.ids = {id}}, [&](const Change& change) { group = change.group; });
  if (group) return *group;
  throw bad_input(fmt::format("{} has no change {}.", plan.path(), id),
                  fmt::format("`{}` lists the ids.", command_line({"show", plan.path(), "--items"})));
}

// Throws Error for a change that the plan lacks.
ChangeFilter filter_of(const Plan& plan, const ChangeSelection& selection) {
  ChangeFilter filter = selection.filter;
  for (const std::int64_t id : filter.ids) (void)group_of_change(plan, id);
  for (const std::int64_t id : selection.like) filter.groups.push_back(group_of_change(plan, id));
  return filter;
}

std::uint64_t page_limit(const ChangeFilter& filter) {
  return std::min(filter.limit.value_or(ops::max_page_rows), ops::max_page_rows);
}

ChangeFilter every_page(ChangeFilter filter) {
  filter.offset = 0;
  filter.limit.reset();
  return filter;
}

std::vector<ListedChange> page_of_changes(const Plan& plan, ChangeFilter filter, std::size_t max_bytes) {
  filter.limit = page_limit(filter);
  std::vector<ListedChange> page;
  std::size_t bytes = 0;
  plan.changes(filter, [&](const Change& change) {
    if (bytes > max_bytes) return;
    bytes += change.finding.found.bytes().size() + change.finding.expected.bytes().size();
    page.push_back({change, plan.rules(), !filter.item_ids.empty()});
  });
  return page;
}

std::vector<ListedGroup> page_of_groups(const Plan& plan, std::uint64_t offset, std::uint64_t limit) {
  return list_of(plan.groups(offset, limit),
                 [&](const ChangeGroup& group) { return ListedGroup{group, plan.rules()}; });
}

struct ChangePage {
  std::uint64_t selected;
  std::vector<ListedChange> changes;
  std::optional<std::uint64_t> next_offset{};
};

ChangePage change_page(const ShownPlan& shown) {
  ChangePage page{shown.plan->count(every_page(shown.filter)),
                  page_of_changes(*shown.plan, shown.filter, ops::max_listed_bytes)};
  if (const std::uint64_t end = shown.filter.offset + page.changes.size(); end < page.selected) page.next_offset = end;
  return page;
}

void declare(JsonOutput<ChangePage>& json) {
  json.field("selected", &ChangePage::selected)
      .field("changes", &ChangePage::changes)
      .optional("next_offset", &ChangePage::next_offset);
}

ShownPlan show_selection(ops::Context& context, const ChangeSelection& selection) {
  const OpenPlan opened = open_plan(context, selection.plan);
  return {summarize(context, opened), filter_of(*opened.plan, selection)};
}

Rejected reject_selection(ops::Context& context, const RejectRequest& request) {
  if (!request.restore && !request.selects())
    throw bad_input("Nothing is selected.", "Choose an attribute, an item or a group.");
  const OpenPlan opened = open_plan(context, request.plan);
  Plan& plan = *opened.plan;
  check_reviewed(plan, request.hash);
  const ChangeFilter filter = every_page(filter_of(plan, request));
  if (plan.count(filter) == 0) {
    throw bad_input(
        fmt::format("No change in {} fits. Nothing was {}.", request.plan, request.restore ? "restored" : "rejected"),
        fmt::format("`{}` lists the changes.", command_line({"show", plan.path(), "--items"})));
  }
  return {request.restore ? plan.restore(filter) : plan.reject(filter), {summarize(context, opened), filter}};
}

}  // namespace

bool ChangeSelection::selects() const { return !like.empty() || filter.selects(); }

decltype(ops::show) ops::show(show_selection);
decltype(ops::reject) ops::reject(reject_selection);

decltype(ops::list_plans) ops::list_plans([](Context& context, const Nothing&) {
  return list_of(context.session.plans->entries(), &PlanShelf::Entry::name);
});

decltype(ops::summarize_plan) ops::summarize_plan([](Context& context, const ChangeSelection& selection) {
  return summarize(context, open_plan(context, selection.plan));
});

decltype(ops::list_groups) ops::list_groups([](Context& context, const ChangeSelection& selection) {
  return page_of_groups(*open_plan(context, selection.plan).plan, selection.filter.offset,
                        page_limit(selection.filter));
});

decltype(ops::count_changes) ops::count_changes([](Context& context, const ChangeSelection& selection) {
  return open_plan(context, selection.plan).plan->count(every_page(selection.filter));
});

decltype(ops::list_changes) ops::list_changes([](Context& context, const ChangeSelection& selection) {
  return page_of_changes(*open_plan(context, selection.plan).plan, selection.filter, SIZE_MAX);
});

void declare(JsonInput<ChangeSelection>& json) {
  json.required("plan", &ChangeSelection::plan, "The plan's name, as `plan` or `describe` gave it.")
      .optional(
          "id", [](auto& of) -> auto& { return of.filter.ids.emplace_back(); }, "Only this change.")
      .optional(
          "item", [](auto& of) -> auto& { return of.filter.item_ids.emplace_back(); },
          "Only the changes whose `item` is this.")
      .optional(
          "group", [](auto& of) -> auto& { return of.filter.groups.emplace_back(); },
          "Only the changes of the group with this id.")
      .optional(
          "rule", [](auto& of) -> auto& { return of.filter.rules.emplace_back(); }, "Only the changes of this rule.")
      .optional(
          "attribute", [](auto& of) -> auto& { return of.filter.attributes.emplace_back(); },
          "Only the changes at or inside this path.")
      .optional(
          "state", [](auto& of) -> auto& { return of.filter.states.emplace_back(); }, "Only the changes in this state.")
      .optional(
          "offset", [](auto& of) -> auto& { return of.filter.offset; },
          "How many changes to pass over: the last result's `next_offset`.")
      .optional("limit", [](auto& of) -> auto& { return of.filter.limit; }, "How many changes to list, up to 1000.");
}

void declare(JsonInput<RejectRequest>& json) {
  json.fields_of<ChangeSelection>().required("hash", &RejectRequest::hash).optional("restore", &RejectRequest::restore);
}

void declare(JsonOutput<ListedChange>& json) {
  json.named("Change")
      .fields_of<Change>()
      .field("item", &Change::item_id)
      .optional("filter",
                [](auto& change) { return change.with_differences ? expr_text(key_condition(change.key)) : ""; })
      .optional("differences", [](auto& change) {
        const Finding& finding = change.finding;
        return change.with_differences ? differences(finding.path, finding.found, finding.expected)
                                       : std::vector<Difference>();
      });
}

void declare(JsonOutput<ListedGroup>& json) {
  json.named("ChangeGroup")
      .field("id", &ChangeGroup::id)
      .field("size", [](auto& group) { return count_of(group.changes, group.noun); })
      .field("states", [](auto& group) { return used_states(group.states); })
      .field("first", [](auto& group) { return ListedChange{group.first}; });
}

void declare(JsonOutput<ShownPlan>& json) {
  json.named("ShownPlan")
      .fields_of<PlanSummary>()
      .field("largest_groups",
             [](auto& shown) {
               return page_of_groups(*shown.plan, 0, shown.filter.offset == 0 ? largest_groups_shown : 0);
             })
      .fields_of(change_page);
}

void declare(JsonOutput<Rejected>& json) {
  json.field("selected", &Rejected::selected).field("dependents", &Rejected::dependents);
}

}  // namespace prejoin
