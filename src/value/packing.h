#pragma once
#include <cstddef>
#include <string>
#include <string_view>

// Length-prefixed byte strings: the framing inside values, spill files and source summaries.
namespace prejoin::packing {

inline void append_length(std::string& out, std::size_t length) {
  for (; length >= 0x80; length >>= 7) out.push_back(static_cast<char>(length | 0x80));
  out.push_back(static_cast<char>(length));
}

inline void append(std::string& out, std::string_view bytes) {
  append_length(out, bytes.size());
  out.append(bytes);
}

// Removes the first string from `rest`. Damaged input gives a short string, never a read past the end.
inline std::string_view take(std::string_view& rest) {
  if (!rest.empty()) {
    const auto only_byte = static_cast<unsigned char>(rest.front());
    if (only_byte < 0x80 && only_byte < rest.size()) [[likely]] {
      const std::string_view first(rest.data() + 1, only_byte);
      rest.remove_prefix(only_byte + 1);
      return first;
    }
  }
  std::size_t length = 0;
  for (unsigned shift = 0; !rest.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(rest.front());
    rest.remove_prefix(1);
    length |= std::size_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  const std::string_view first(rest.data(), length < rest.size() ? length : rest.size());
  rest.remove_prefix(first.size());
  return first;
}

}  // namespace prejoin::packing
