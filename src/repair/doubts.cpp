#include "repair/doubts.h"

#include <algorithm>
#include <optional>

#include "rules/touch.h"

namespace prejoin {
namespace {

using Edits = ItemTask::Edits;

// Nothing if none of its edits is in doubt.
std::optional<Edits> fate_of_edits(const ItemTask& task) {
  if (task.finished || task.edits == Edits::written || std::ranges::none_of(task.in_doubt, &Mutation::is_edit))
    return std::nullopt;
  if (task.under_both_keys) return Edits::unknown;
  const ItemView item = task.holder.item;
  bool all_new = true;
  bool all_old = true;
  for (const Mutation& edit : task.given) {
    if (!edit.is_edit()) continue;
    all_old = all_old && edit.is_unwritten_on(item);
    all_new = all_new && std::ranges::any_of(task.in_doubt, [&](const Mutation& sent) {
                return sent.path == edit.path && sent.is_written_on(item);
              });
  }
  return all_new ? Edits::written : all_old ? Edits::unwritten : Edits::unknown;
}

// Then the copies that were sent with it say nothing, even if they are there.
bool lacks_its_reshaping(const ItemTask& task) {
  const auto reshapes = [&](const Mutation& each) { return each.reshapes(task.table->schema->key); };
  const auto landed = [&](const Mutation& each) { return reshapes(each) && each.is_written_on(task.holder.item); };
  return std::ranges::any_of(task.in_doubt, reshapes) && std::ranges::none_of(task.in_doubt, landed) &&
         std::ranges::none_of(task.written, reshapes);
}

// The keys to which its unanswered writes may have moved the item.
std::vector<Key> keys_in_doubt(const ItemTask& task) {
  std::vector<Key> keys{task.holder.key};
  for (const Mutation& sent : task.in_doubt) {
    if (!sent.moves(task.table->schema->key)) continue;
    for (const Key& key : std::vector(keys)) {
      if (Key moved = with_value_at(key, sent.path, sent.expected); !std::ranges::contains(keys, moved))
        keys.push_back(std::move(moved));
    }
  }
  keys.erase(keys.begin());
  return keys;
}

// Whether the two differ only in what we sent.
bool is_our_copy(const ItemTask& task, ItemView moved) {
  Item ours = task.holder.item;
  for (const Mutation& sent : task.in_doubt) {
    if (Item next = with_value_at(ours, sent.path, sent.expected); next && sent.is_written_on(moved))
      ours = std::move(next);
  }
  for (const Path& touch : touched_paths(*task.table, task.holder.key))
    ours = with_value_at(ours, touch, value_at(moved, touch));
  return ours.view() == moved;
}

}  // namespace

void follow_doubtful_moves(Reader& reader, std::span<ItemTask* const> tasks, const Job& job) {
  std::vector<Key> keys;
  std::vector<ItemTask*> owners;
  for (ItemTask* task : tasks) {
    task->half_moved = {};
    task->under_both_keys = false;
    if (task->in_doubt.empty()) continue;
    keys.append_range(keys_in_doubt(*task));
    owners.resize(keys.size(), task);
  }
  if (keys.empty()) return;
  std::vector<Item> items = reader.get(*tasks.front()->table->schema, keys, {.consistent = true}, job);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    ItemTask& task = *owners[i];
    if (!items[i]) continue;
    if (!task.holder.item) {
      task.holder = {std::move(keys[i]), std::move(items[i]), true};
    } else if (is_our_copy(task, items[i])) {
      task.half_moved = std::move(items[i]);
    } else {
      task.under_both_keys = true;
    }
  }
}

void resolve_doubts(const WriteGroup& group) {
  // Edits that were sent together met one fate, so items that disagree have been written by someone else since.
  std::optional<Edits> fate;
  for (const ItemTask& task : group.items) {
    if (const std::optional<Edits> own = fate_of_edits(task)) fate = !fate || fate == own ? own : Edits::unknown;
  }
  for (ItemTask& task : group.items) {
    if (task.finished) continue;
    if (fate_of_edits(task)) {
      task.edits = task.sent_apart ? *fate_of_edits(task) : *fate;
      // Nor did the copies land that went with them.
      if (task.edits != Edits::written) continue;
    }
    if (lacks_its_reshaping(task)) continue;
    for (const Mutation& sent : task.in_doubt) {
      if (sent.is_written_on(task.holder.item)) task.note_written(sent);
    }
  }
}

}  // namespace prejoin
