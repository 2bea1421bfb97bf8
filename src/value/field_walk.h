#pragma once
#include <algorithm>
#include <bit>
#include <cstring>

#include "value/decode_fault.h"

// For item_decoder.cpp.
namespace prejoin::decoding {

namespace ondemand = simdjson::ondemand;

// The parser's memory is padded, so that eight bytes can be loaded from anywhere in it.
inline std::uint64_t word_at(const char* text) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word;
}

// Walks an object's fields over simdjson's index of tokens, and goes back to its iterator only for values other than
// {"S":"text"} and {"N":"digits"}. The iterator's own `field` is made and copied for each, which takes longer than
// the rest of decoding.
class FieldWalk : ondemand::object {
 public:
  // `unescaped_until` is shared by the walks of one value, and starts as null.
  FieldWalk(const ondemand::object& walked, const char*& unescaped_until)
      : ondemand::object(walked),
        unescaped_until_(&unescaped_until),
        next_(iter.json_iter().position()),
        text_(reinterpret_cast<const char*>(iter.json_iter().peek()) - *next_) {}

  [[gnu::always_inline]] bool next() {
    if (state_ == State::before_fields) {
      if (!iter.is_open()) return false;
    } else if (state_ == State::after_value && token(0) == ',') {
      ++next_;
    } else if (!leave_value()) {
      return false;
    }
    if (token(0) != '"' || token(1) != ':') refuse_json(simdjson::TAPE_ERROR, "");
    name_ = string_at(0);
    next_ += 2;
    state_ = State::before_value;
    return true;
  }

  [[gnu::always_inline]] std::string_view name() { return unescaped(name_); }

  // If the value is {"S":"text"} or {"N":"digits"}, written with no spaces, moves past it and gives the letter.
  [[gnu::always_inline]] char take_tagged() {
    const std::uint64_t start = word_at(text_ + *next_) << 16;
    const char letter = start == word_at("\0\0{\"S\":\"") ? 'S' : start == word_at("\0\0{\"N\":\"") ? 'N' : '\0';
    if (letter == 0 || token(4) != '}') return 0;
    next_ += 5;
    state_ = State::after_value;
    return letter;
  }

  // What take_tagged() has just moved past.
  [[gnu::always_inline]] std::string_view tagged_text() { return unescaped(string_at(-2)); }

  [[gnu::always_inline]] ondemand::value value() {
    enter_value();
    return Child(iter.child());
  }

 private:
  enum class State { before_fields, before_value, in_value, after_value };

  struct Child : ondemand::value {
    explicit Child(const ondemand::value_iterator& at) : ondemand::value(at) {}
  };

  [[nodiscard]] char token(int ahead) const { return text_[next_[ahead]]; }

  // Only space can lie between a string's closing quote and the next token.
  [[nodiscard]] std::string_view string_at(int ahead) const {
    const char* end = text_ + next_[ahead + 1] - 1;
    while (*end != '"') --end;
    return {text_ + next_[ahead] + 1, end};
  }

  // Escapes are rare and strings short, so one search for a backslash serves the next several.
  [[gnu::always_inline]] std::string_view unescaped(std::string_view written) {
    constexpr std::ptrdiff_t search_ahead = 512;
    if (written.end() <= *unescaped_until_) return written;
    const auto* last = reinterpret_cast<const char*>(iter.json_iter().peek_last());
    const std::string_view ahead(written.begin(), written.end() + std::min(search_ahead, last - written.end()));
    *unescaped_until_ = ahead.begin() + std::min(ahead.find('\\'), ahead.size());
    if (written.end() <= *unescaped_until_) return written;
    const ondemand::raw_json_string raw(reinterpret_cast<const std::uint8_t*>(written.data()));
    return unwrap(iter.json_iter().unescape(raw, false));
  }

  [[gnu::always_inline]] void enter_value() {
    while (iter.json_iter().position() != next_) iter.json_iter().return_current_and_advance();
    iter.json_iter().descend_to(iter.depth() + 1);
    state_ = State::in_value;
  }

  // Whether another field follows.
  [[gnu::always_inline]] bool leave_value() {
    const bool taken = state_ == State::after_value;
    if (state_ != State::in_value) enter_value();
    if (taken) iter.json_iter().ascend_to(iter.depth());
    if (const auto code = iter.skip_child(); code != simdjson::SUCCESS) refuse_json(code, "JSON");
    const bool more = unwrap(iter.has_next_field());
    next_ = iter.json_iter().position();
    return more;
  }

  const char** unescaped_until_;
  const std::uint32_t* next_;  // the iterator's own position lags behind, until it is needed
  const char* text_;
  State state_ = State::before_fields;
  std::string_view name_;
};

}  // namespace prejoin::decoding
