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
  // Replaces what `out` has from `start` on with what `write` gives the packer, which is at most `most` bytes.
  template <typename Write>
  static void into(std::string& out, std::size_t start, std::size_t most, Write write) {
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
  explicit Packer(char* next) : next_(next) {}
  char* next_;
};

}  // namespace prejoin::packing
