#include "unit/audit/random_catalogue.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "support/simulated_store.h"
#include "support/values.h"

namespace prejoin {
namespace {

constexpr std::string_view catalogue_entities = R"(
tables: {t: {key: [PK, SK]}}
entities:
  artist: {table: t, match: {PK: "A#${artistId}", SK: INFO}}
  album: {table: t, match: {PK: "L#${albumId}", SK: INFO}, touch: {version: increment}}
  track: {table: t, match: {PK: "L#${albumId}", SK: "T#${trackNo}"}}
  list: {table: t, match: {PK: "P#${listId}"}, where: "kind <> 'hidden'"}
rules:
)";

struct RuleShape {
  std::string_view body;
  std::string_view where{};
  std::string_view source_where{};
};

constexpr RuleShape rule_shapes[] = {
    {"holder: album, source: artist, join: {owner: artistId}, copy: {artistName: name, about.city: city}", "year > 1",
     "city <> 'a'"},
    {"holder: track, source: album, join: {albumId: albumId}, copy: {artistName: artistName, label: '${title} "
     "(${year})'}",
     "seconds > 1"},
    {"holder: track, source: album, join: {albumId: albumId}, copy: {owner: owner}"},
    {"holder: track, copy: {sortKey: '${lower(artistName)}#${pad(trackNo, 3)}'}", "seconds < 3"},
    {"holder: album, source: track, join: {albumId: albumId}, copy: {tracks: count(), length: sum(seconds)}", "",
     "seconds <> 0"},
    {"holder: album, source: track, join: {albumId: albumId}, copy: {longest: max(seconds), closer: 'latest(title, "
     "seconds)'}"},
    {"holder: artist, source: album, join: {artistId: owner}, copy: {albums: count(), length: sum(length)}", "",
     "year < 3"},
    {"holder: artist, source: track, join: {artistId: owner}, copy: {shortest: min(seconds)}"},
    {"holder: list, each: 'entries[*]', source: track, join: {album: albumId, no: trackNo}, copy: {title: title, "
     "seconds: seconds}",
     "no <> 1"},
    {"holder: list, copy: {length: 'sum(entries[*].seconds)'}"},
    {"holder: list, each: 'fans.*', source: artist, join: {$key: artistId}, copy: {name: upper(name)}"},
    {"holder: list, source: artist, join: {curator: name}, copy: {curatorCity: 'coalesce(city, name)'}"},
    {"holder: list, source: album, join: {cover: albumId}"},
    {"holder: artist, source: artist, join: {mentor: artistId}, copy: {mentorName: name}"},
};

constexpr std::size_t catalogue_ids = 4;

class CatalogueDice : public Dice {
 public:
  using Dice::Dice;

  // The first item of each kind is whole and leads to the other firsts, so that the rules seldom look misspelt.
  bool tidy = true;

  std::size_t id() { return tidy ? 0 : below(catalogue_ids + 1); }
  std::string text() { return tidy ? "'b'" : fmt::format("'{}'", std::string_view("abB").substr(below(4), 1)); }
  std::string number() { return tidy ? "2" : std::to_string(below(4)); }
  std::string reference() { return fmt::format("'{}'", id()); }

  std::string attribute(std::string_view name, const std::string& value) {
    if (!tidy && chance(0.15)) return "";
    // DynamoDB would refuse any other type for the key of an index.
    const bool odd = !tidy && name != "owner" && chance(0.08);
    constexpr std::string_view odd_values[] = {"null", "'odd'", "7", "[1]", "{}", "true"};
    return fmt::format(",'{}':{}", name, odd ? odd_values[below(std::size(odd_values))] : value);
  }

  std::string attributes(std::initializer_list<std::string_view> texts, std::initializer_list<std::string_view> numbers,
                         std::initializer_list<std::string_view> references) {
    std::string all = fmt::format("'noise':{}", next() % 1000);
    for (const std::string_view name : texts) all += attribute(name, text());
    for (const std::string_view name : numbers) all += attribute(name, number());
    for (const std::string_view name : references) all += attribute(name, reference());
    return all;
  }
};

std::string random_rules(Dice& dice) {
  std::string text(catalogue_entities);
  const std::size_t count = 1 + dice.below(std::size(rule_shapes));
  const std::vector<std::size_t> order = dice.order(std::size(rule_shapes));
  for (const std::size_t shape : std::span(order).first(count)) {
    const auto& [body, where, source_where] = rule_shapes[shape];
    text += fmt::format("  rule{}: {{{}", shape, body);
    if (!where.empty() && dice.chance(0.3)) text += fmt::format(", where: \"{}\"", where);
    if (!source_where.empty() && dice.chance(0.3)) text += fmt::format(", source_where: \"{}\"", source_where);
    if (dice.chance(0.15)) text += ", repair: false";
    if (body.contains("source:") && body.contains("copy:") && dice.chance(0.5)) {
      text += dice.chance(0.6) ? ", orphans: remove" : ", orphans: keep";
    }
    text += "}\n";
  }
  return text;
}

std::string random_list(CatalogueDice& dice) {
  std::vector<std::string> entries(dice.tidy ? 1 : dice.below(4));
  for (std::string& entry : entries) entry = '{' + dice.attributes({"title"}, {"seconds"}, {"album", "no"}) + '}';
  std::vector<std::string> fans;
  for (std::size_t fan = 0; fan <= catalogue_ids; ++fan) {
    if (dice.tidy || dice.chance(0.3))
      fans.push_back(fmt::format("'{}':{{{}}}", fan, dice.attributes({"name"}, {}, {})));
  }
  std::string all = dice.attributes({"curator", "curatorCity"}, {"length"}, {"cover"});
  all += dice.attribute("kind", !dice.tidy && dice.chance(0.2) ? "'hidden'" : "'open'");
  all += dice.attribute("entries", fmt::format("[{}]", fmt::join(entries, ",")));
  return all + dice.attribute("fans", fmt::format("{{{}}}", fmt::join(fans, ",")));
}

}  // namespace

RandomCatalogue::RandomCatalogue(std::uint64_t seed) {
  CatalogueDice dice(seed);
  rules = random_rules(dice);
  for (std::size_t id = 0; id < catalogue_ids; ++id) {
    dice.tidy = id == 0;
    const auto add = [&](char kind, std::string_view sort_key, const std::string& attributes) {
      if (!dice.tidy && dice.chance(0.15)) return;
      items.push_back(plain(fmt::format("{{'PK':'{}#{}','SK':'{}',{}}}", kind, id, sort_key, attributes)));
    };
    add('A', "INFO", dice.attributes({"name", "city", "mentorName"}, {"albums", "length", "shortest"}, {"mentor"}));
    std::string album = dice.attributes({"title", "artistName", "closer"},
                                        {"year", "tracks", "length", "longest", "version"}, {"owner"});
    album += dice.attribute("about", '{' + dice.attributes({"city"}, {}, {}) + '}');
    add('L', "INFO", album);
    for (std::size_t track = dice.tidy ? 1 : dice.below(4); track-- > 0;) {
      add('L', fmt::format("T#{}", track),
          dice.attributes({"title", "artistName", "label", "sortKey"}, {"seconds"}, {"owner"}));
    }
    add('P', "INFO", random_list(dice));
    add('X', "INFO", dice.attributes({"name"}, {}, {"owner"}));
  }
}

void for_each_catalogue(const std::function<void(const RandomCatalogue&)>& check) {
  const char* asked = std::getenv("PREJOIN_SEEDS");
  const std::uint64_t seeds = asked == nullptr ? 60 : std::stoull(asked);
  for (std::uint64_t seed = 1; seed <= seeds && !testing::Test::HasFailure(); ++seed) {
    const RandomCatalogue catalogue(seed);
    std::string items;
    for (const Item& item : catalogue.items) items += plain_json(item) + '\n';
    SCOPED_TRACE(fmt::format("seed {}{}{}", seed, catalogue.rules, items));
    EXPECT_EQ(error_of([&] { check(catalogue); }), "");
  }
}

}  // namespace prejoin
