#include "repair/stepwise_move.h"

#include <functional>
#include <map>
#include <optional>

namespace prejoin {
namespace {

using Status = WriteResult::Status;

// One result for each move, which is not_sent where the step has no write for it.
std::vector<WriteResult> send_step(Store& store, std::span<const StepwiseMove> moves,
                                   const std::function<std::optional<Write>(std::size_t)>& write_for, const Job& job) {
  std::map<std::string, std::pair<std::vector<std::size_t>, std::vector<Write>>> by_table;
  for (std::size_t i = 0; i < moves.size(); ++i) {
    std::optional<Write> write = write_for(i);
    if (!write) continue;
    auto& [positions, writes] = by_table[moves[i].table->schema->alias];
    positions.push_back(i);
    writes.push_back(std::move(*write));
  }
  std::vector<WriteResult> results(moves.size());
  for (const auto& [alias, step] : by_table) {
    auto position = step.first.begin();
    for (WriteResult& result : store.write(*moves[*position].table->schema, step.second, job))
      results[*position++] = std::move(result);
  }
  return results;
}

}  // namespace

std::vector<std::vector<WriteResult>> move_stepwise(Store& store, std::span<const StepwiseMove> moves, const Job& job) {
  std::vector<WriteResult> puts = send_step(
      store, moves,
      [&](std::size_t i) { return moves[i].is_put_already ? std::nullopt : std::optional(moves[i].move->write); }, job);
  const auto is_put = [&](std::size_t i) {
    return moves[i].is_put_already || puts[i].status == Status::written ||
           (puts[i].maybe_landed && puts[i].current == moves[i].move->after);
  };

  // A stop request must not leave an item under both keys.
  const Job unstoppable(job.clock(), job.progress());
  std::vector<WriteResult> deletes = send_step(
      store, moves, [&](std::size_t i) { return is_put(i) ? moves[i].move->vacate : std::nullopt; }, unstoppable);
  // If the old one has gone, whoever deleted it may have moved it to the same place.
  const auto stays = [&](std::size_t i) { return deletes[i].status == Status::refused || deletes[i].current; };
  // Our delete may have landed, so the new item may be the only one left of what was moved.
  const auto is_in_doubt = [&](std::size_t i) { return moves[i].is_edit && deletes[i].maybe_landed && stays(i); };
  send_step(
      store, moves,
      [&](std::size_t i) -> std::optional<Write> {
        if (!is_put(i) || !stays(i) || is_in_doubt(i)) return std::nullopt;
        return guarded_delete(*moves[i].table, moves[i].move->after);
      },
      unstoppable);

  const auto was_deleted_by_another = [&](std::size_t i) {
    return moves[i].is_edit && deletes[i].status == Status::condition_failed && !deletes[i].maybe_landed;
  };
  std::vector<std::vector<WriteResult>> results;
  for (std::size_t i = 0; i < moves.size(); ++i) {
    if (is_put(i)) {
      puts[i] = {.status = stays(i) ? Status::not_sent : Status::written};
      if (!stays(i) && !was_deleted_by_another(i)) deletes[i] = puts[i];
    }
    results.push_back({std::move(puts[i]), std::move(deletes[i])});
  }
  return results;
}

}  // namespace prejoin
