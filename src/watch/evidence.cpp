#include "watch/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <ranges>

#include "access/join_route.h"
#include "base/error.h"

namespace prejoin {
namespace {

// Records wait for a sample, and a misspelt rule takes all of one, so it is small and seldom.
constexpr std::uint64_t first_sampled_items = 100;
constexpr std::uint64_t most_sampled_items = 20'000;
constexpr Seconds longest_sample = 10;
constexpr Seconds between_samples = 3600;
constexpr std::size_t refs_tried_for_a_pair = 50;

// The references on the side of a join that has many items, since the other side is the cheaper to look up.
std::vector<Ref> refs_of_child(const Rule& rule, ItemView item) try {
  return refs_on(rule, rule.aggregates ? Side::source : Side::holder, item);
} catch (const Error&) {
  return {};
}

}  // namespace

void Evidence::observe(const RuledTable& table, ItemView item) {
  if (!item || proven_.size() == data_->rules().rules().size()) return;
  try {
    census_.observe(table, item);
  } catch (const Error&) {
    return;  // an item at odds with its own key proves nothing, and is reported where it is decided on
  }
}

void Evidence::observe_pairs(const LiveSources& sources_of_holders) {
  for (const auto& [reference, summary] : sources_of_holders.known()) {
    if (!summary.empty()) census_.observe_pair(*reference.rule);
  }
}

bool Evidence::pairs_any(const Rule& rule, const std::vector<Ref>& refs, const Job& job) const {
  if (!rule.aggregates) {
    LiveSources sources(*data_, {}, job);
    std::vector<RuleRef> wanted;
    wanted.reserve(refs.size());
    for (const Ref& ref : refs) wanted.push_back({&rule, ref});
    sources.read(wanted);
    return std::ranges::any_of(sources.known(), [](const auto& known) { return !known.second.empty(); });
  }
  std::vector<Key> keys;
  const auto take_some = [&](const std::vector<Candidate>& holders) {
    for (const Candidate& holder : holders | std::views::take(refs_tried_for_a_pair)) keys.push_back(holder.key);
    return false;
  };
  find_holders(*data_, rule, refs, take_some, job);
  const RuledTable& table = data_->table_of(*rule.holder);
  return std::ranges::any_of(data_->reader().get(*table.schema, keys, {table.projection}, job), [&](const Item& item) {
    const std::vector<Ref> its_own = holder_refs(rule, item);
    return std::ranges::find_first_of(its_own, refs) != its_own.end();
  });
}

void Evidence::sample(const RuledTable& table, const Finding& finding, const Job& job) {
  const Rule& rule = *finding.rule;
  const bool needs_pair = rule.source != nullptr && finding.sources == 0 &&
                          &table == &data_->table_of(rule.aggregates ? *rule.source : *rule.holder);
  const auto path_unseen = [&] {
    return std::ranges::any_of(census_.unseen(), [&](const Census::Unseen& unseen) {
      return unseen.rule == &rule && &data_->table_of(*unseen.entity) == &table;
    });
  };
  const Seconds give_up_at = job.clock().now() + longest_sample;
  std::mutex mutex;
  std::uint64_t items = 0;
  std::set<Ref> refs;
  const auto wants_refs = [&] { return needs_pair && refs.size() < refs_tried_for_a_pair; };
  const auto wants_more = [&] {
    return !vouches_for(finding) && (path_unseen() || wants_refs()) && items < most_sampled_items &&
           job.clock().now() < give_up_at;
  };
  const PageSink take = [&](const Page& page) {
    const std::scoped_lock lock(mutex);
    items += page.items.size();
    for (const ItemView item : page.items) {
      observe(table, item);
      if (wants_refs()) refs.insert_range(refs_of_child(rule, item));
    }
    return wants_more();
  };
  if (!wants_more()) return;
  data_->reader().scan(*table.schema, {.read = {table.projection}, .wanted_items = first_sampled_items}, take, job);
  if (!refs.empty() && !vouches_for(finding) && pairs_any(rule, {refs.begin(), refs.end()}, job)) observe_pair(rule);
}

void Evidence::look_for(const Finding& finding, const Job& job) {
  const Rule& rule = *finding.rule;
  if (vouches_for(finding) || job.clock().now() < next_sample_[&rule]) return;
  try {
    if (rule.source != nullptr && rule.source->table != rule.holder->table) {
      sample(data_->table_of(*rule.source), finding, job);
    }
    sample(data_->table_of(*rule.holder), finding, job);
  } catch (const Error& error) {
    // Some accounts forbid every Scan, and a sample may hold a faulty item. Neither should stop the other repairs.
    if (error.code() != ErrorCode::access_denied && error.code() != ErrorCode::bad_input) throw;
    job.progress().note(fmt::format("Rule {} could not be tried on a sample: {}", rule.name, error.cause()));
  }
  if (!vouches_for(finding)) next_sample_[&rule] = job.clock().now() + between_samples;
}

std::string Evidence::doubt(const Rule& rule) const {
  for (const Census::Unseen& unseen : census_.unseen()) {
    if (unseen.rule != &rule) continue;
    return fmt::format("held back: no {} has been seen with {}; correct the rule, or list that path under `optional`",
                       unseen.entity->name, unseen.path.text());
  }
  return "held back: the rule has not been seen to pair a holder with a source; `prejoin audit` shows both sides";
}

const std::set<std::string>& Evidence::proven() {
  for (const Rule& rule : data_->rules().rules()) {
    // A removal with no source behind it is what takes the most evidence.
    if (census_.vouches_for({.rule = &rule, .kind = Kind::extra})) proven_.insert(rule.name);
  }
  return proven_;
}

}  // namespace prejoin
