#include "repair/sibling_attributes.h"

#include <algorithm>

#include "audit/name_search.h"
#include "rules/member.h"

namespace prejoin {

std::vector<std::string> SiblingAttributes::lacked_by(const Dataset& data, const RuledTable& table, ItemView item,
                                                      const Job& job) {
  constexpr std::size_t siblings_sampled = 200;
  Member member;
  const auto fitting =
      std::ranges::find_if(table.entities, [&](const Entity* each) { return member.test(*each, item) != Fit::no; });
  const Entity* entity = fitting == table.entities.end() ? nullptr : *fitting;

  const std::scoped_lock lock(mutex_);
  const auto [place, is_new] = names_.try_emplace({table.schema->alias, entity});
  std::size_t seen = 0;
  const auto learn = [&](ItemView sibling) {
    if (entity != nullptr && member.test(*entity, sibling) == Fit::no) return true;
    for (const Field field : sibling.fields()) {
      if (!place->second.contains(field.name)) place->second.emplace(field.name);
    }
    return ++seen < siblings_sampled;
  };
  if (is_new) sample_table(data, *table.schema, {}, learn, job);
  learn(item);
  std::vector<std::string> lacked;
  Children<Field> own = item.fields();
  for (const std::string& name : place->second) {
    if (own != own.end() && (*own).name == name) {
      ++own;
    } else {
      lacked.push_back(name);
    }
  }
  return lacked;
}

}  // namespace prejoin
