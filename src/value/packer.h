#pragma once
#include <cstring>
#include <string>
#include <string_view>

#include "value/short_text.h"

namespace prejoin::packing {

// Of a text of this size, with its length.
constexpr std::size_t most_bytes(std::size_t size) { return size + (size < 0x80 ? 1 : 10); }

// Writes the framing of packing.h into room that is made once, which on a hot path beats growing a string by pieces.
class Packer {
 public:
  explicit Packer(char* next) : next_(next) {}

  // Replaces what `out` has from `start` on with what `write` gives the packer, which is at most `most` bytes.
  template <typename Write>
  [[gnu::always_inline, gnu::flatten]] static void into(std::string& out, std::size_t start, std::size_t most,
                                                        Write write) {
    out.resize_and_overwrite(start + most, [&](char* bytes, std::size_t /*room*/) {
      Packer packer(bytes + start);
      write(packer);
      return packer.next_ - bytes;
    });
  }

  void byte(char character) { *next_++ = character; }
  void bytes(std::string_view text) { next_ = copy_short_text(text, next_); }
  template <typename Number>
  void plain(Number number) {
    std::memcpy(next_, &number, sizeof number);
    next_ += sizeof number;
  }
  void length(std::size_t count) {
    for (; count >= 0x80; count >>= 7) byte(static_cast<char>(count | 0x80));
    byte(static_cast<char>(count));
  }
  void pack(std::string_view text) {
    length(text.size());
    bytes(text);
  }

 private:
  char* next_;
};

// As append(), and quicker for a few bytes.
[[gnu::always_inline]] inline void append_short(std::string& out, std::string_view bytes) {
  Packer::into(out, out.size(), most_bytes(bytes.size()), [&](Packer& packer) { packer.pack(bytes); });
}

}  // namespace prejoin::packing
