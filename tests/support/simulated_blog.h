#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "rules/rules.h"
#include "support/simulated_store.h"

namespace prejoin {

// An application that changes a tiny blog and looks after its copies badly or not at all. Few ids and few names make
// collisions and A to B to A likely.
//
//   teams  teamId                  title
//   blog   USER#1..3 / PROFILE     name, teamId, bio; copies teamTitle, postCount, likeTotal
//   blog   POST#1..5 / META        authorId, likes, body, version; copies authorName, author.name, teamTitle, nameKey
//   blog   LIST#1 / META           entries[*].userId, body; copies entries[*].name
class SimulatedBlog {
 public:
  // Plain, nested, each, aggregate, chain, derived key, touch and a second table. The lists have no index.
  [[nodiscard]] static const std::shared_ptr<const Rules>& rules();

  // Creates the tables, with streams, and fills them with items whose copies are right.
  SimulatedBlog(SimulatedStore& store, Dice& dice);

  // One write: a creation, deletion, reassignment, rename, reordering, increment or edit. Each write to a post
  // advances its version.
  void step();

  // Worked out without the rules engine: "POST#1 authorName is ..., not ..." for each copy that differs from its
  // source. Orphans are left out.
  [[nodiscard]] std::vector<std::string> wrong_copies() const;

  [[nodiscard]] static Key team_key(std::string_view id);
  [[nodiscard]] static Key user_key(std::string_view id);
  [[nodiscard]] static Key post_key(std::string_view id);
  [[nodiscard]] static Key list_key();

 private:
  Value any_id(std::size_t count);
  Value any_name();
  Value any_entry();
  void create_user(const Value& id);
  void create_post(const Value& id);
  void update(const Key& key, std::vector<Action> actions);
  void change_user();
  void change_post();
  void change_list();
  // The item with its own copies right, given its sources as they are stored.
  [[nodiscard]] Item with_right_copies(const Item& item) const;

  SimulatedStore* store_;
  Dice* dice_;
  std::int64_t edits_ = 0;
};

// Runs a simulation for `quick_count` seeds, and stops at the first that fails, printing it. PREJOIN_SEEDS sets another
// count, and PREJOIN_FIRST_SEED where to start.
void for_each_seed(std::uint64_t quick_count, const std::function<void(std::uint64_t seed)>& simulate);

}  // namespace prejoin
