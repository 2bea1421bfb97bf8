#pragma once
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "value/value.h"

namespace prejoin {

// A music catalogue in table `t`: some of every shape of rule, with options at random, over items whose attributes are
// at random right, wrong, absent, NULL or of another type.
struct RandomCatalogue {
  explicit RandomCatalogue(std::uint64_t seed);

  std::string rules;
  std::vector<Item> items;
};

// Stops at the first that fails. PREJOIN_SEEDS asks for more than the usual number.
void for_each_catalogue(const std::function<void(const RandomCatalogue&)>& check);

}  // namespace prejoin
