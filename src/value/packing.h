#pragma once
#include <bit>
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

[[nodiscard]] constexpr std::size_t packed_size(std::size_t size) {
  return size + (size < 0x80 ? 1 : (std::bit_width(size) + 6) / 7);
}

// Removes what append_length() wrote from the start of `rest`.
inline std::size_t take_length(std::string_view& rest) {
  std::size_t length = 0;
  for (unsigned shift = 0; !rest.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(rest.front());
    rest.remove_prefix(1);
    length |= std::size_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return length;
}

// Damaged input gives a short string, never a read past the end.
[[gnu::noinline]] inline std::string_view first_of(std::string_view packed) {
  const std::size_t length = take_length(packed);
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
