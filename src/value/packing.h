#pragma once
#include <cstddef>
#include <string>
#include <string_view>

#include "value/short_text.h"

// Length-prefixed byte strings: the framing inside values, spill files and source summaries.
namespace prejoin::packing {

inline void append_length(std::string& out, std::size_t length) {
  for (; length >= 0x80; length >>= 7) out.push_back(static_cast<char>(length | 0x80));
  out.push_back(static_cast<char>(length));
}

inline void append(std::string& out, std::string_view bytes) {
  if (bytes.size() >= 0x80 || out.capacity() - out.size() <= bytes.size()) {
    append_length(out, bytes.size());
    out.append(bytes);
    return;
  }
  const std::size_t start = out.size();
  out.resize_and_overwrite(start + 1 + bytes.size(), [&](char* room, std::size_t size) {
    room[start] = static_cast<char>(bytes.size());
    copy_short_text(bytes, room + start + 1);
    return size;
  });
}

// Damaged input gives a short string, never a read past the end.
[[gnu::noinline]] inline std::string_view first_of(std::string_view packed) {
  std::size_t length = 0;
  for (unsigned shift = 0; !packed.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(packed.front());
    packed.remove_prefix(1);
    length |= std::size_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return packed.substr(0, length);
}

// Removes the first string from `rest`. Inline, it does only the usual case of a length in one byte.
[[gnu::always_inline]] inline std::string_view take(std::string_view& rest) {
  const std::size_t length = rest.empty() ? 0 : static_cast<unsigned char>(rest.front());
  if (length < 0x80 && length < rest.size()) [[likely]] {
    const std::string_view first(rest.data() + 1, length);
    rest.remove_prefix(length + 1);
    return first;
  }
  const std::string_view first = first_of(rest);
  rest = {first.end(), rest.end()};
  return first;
}

}  // namespace prejoin::packing
