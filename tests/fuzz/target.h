#pragma once
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "base/error.h"

// Each target defines this. It may throw Error, which is a refusal; anything else is a fault.
void fuzz(std::string_view input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

// For what must not be refused, such as text that prejoin itself wrote.
template <typename Run>
void require_accepted(Run run) noexcept {
  require(run());
}
