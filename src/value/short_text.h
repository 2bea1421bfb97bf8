#pragma once
#include <cstdint>
#include <cstring>
#include <string_view>

namespace prejoin {

// a == b, for names and key prefixes: at their usual length, calling memcmp costs more than comparing.
[[gnu::always_inline]] inline bool same_short_text(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  const auto same_ends = [&]<typename Word> [[gnu::always_inline]] (Word /*width*/) {
    const std::size_t last = size - sizeof(Word);
    return std::memcmp(a.data(), b.data(), sizeof(Word)) == 0 && std::memcmp(&a[last], &b[last], sizeof(Word)) == 0;
  };
  if (size >= 8) return size > 16 ? a == b : same_ends(std::uint64_t{});
  if (size >= 4) return same_ends(std::uint32_t{});
  return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
}

// Likewise for memcpy. Returns the end of the copy.
[[gnu::always_inline]] inline char* copy_short_text(std::string_view text, char* to) {
  const std::size_t size = text.size();
  const auto copy_ends = [&] [[gnu::always_inline]] (std::size_t width) {
    std::memcpy(to, text.data(), width);
    std::memcpy(to + size - width, &text[size - width], width);
  };
  if (size > 32) {
    std::memcpy(to, text.data(), size);
  } else if (size >= 16) {
    copy_ends(16);
  } else if (size >= 8) {
    copy_ends(8);
  } else if (size >= 4) {
    copy_ends(4);
  } else if (size > 0) {
    copy_ends(1);
    to[size / 2] = text[size / 2];
  }
  return to + size;
}

}  // namespace prejoin
