#pragma once
#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <string>

// Values that look random, and follow from an item's number alone.
namespace generate {

constexpr std::array words{"harbour", "light",  "winter",  "garden", "notes",   "on",     "the",     "river",
                           "slow",    "bread",  "morning", "train",  "letters", "from",   "a",       "small",
                           "island",  "making", "maps",    "of",     "quiet",   "street", "weather", "and",
                           "stone",   "paper",  "evening", "walk",   "north",   "market", "window",  "with"};
constexpr std::array given_names{"Mara", "Ines", "Tomas", "Yuki", "Omar", "Greta", "Noor", "Felix"};
constexpr std::array family_names{"Vance", "Okafor", "Lindqvist", "Tanaka", "Haddad", "Moreau", "Silva", "Novak"};

// SplitMix64's finaliser, a bijection: distinct inputs give distinct keys.
inline std::uint64_t mix(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

enum class Draw { celebrity = 1, author, stale, title, body, likes, extra };

inline std::uint64_t draw(Draw what, std::uint64_t subject) {
  return mix(mix(subject) + static_cast<std::uint64_t>(what));
}

inline bool happens(Draw what, std::uint64_t subject, double share) {
  return static_cast<double>(draw(what, subject) >> 11) < share * 0x1p53;
}

inline std::string prose(std::uint64_t seed, std::size_t length) {
  std::string text;
  while (text.size() < length) {
    seed = mix(seed);
    text.append(text.empty() ? "" : " ").append(words[seed % words.size()]);
  }
  return text;
}

inline std::string user_name(std::uint64_t user, bool former) {
  const std::uint64_t seed = mix(user);
  return fmt::format("{} {} {}", given_names[seed % 8], family_names[((seed >> 8) + (former ? 1 : 0)) % 8], user);
}

}  // namespace generate
