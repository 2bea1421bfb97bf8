#include "advise/discover/discovery.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace prejoin {
namespace {

// Quoted where it must be. Keys come from data, so anything can be here.
template <typename Text>
std::string yaml_text(const Text& text) {
  YAML::Emitter yaml;
  yaml << YAML::Flow << text;
  return yaml.c_str();
}

void append_yaml_field(std::string& out, std::string_view name, const std::string& value) {
  if (!value.empty()) out += fmt::format("    {}: {}\n", name, yaml_text(value));
}

void append_yaml_pairs(std::string& out, std::string_view name, const TextPairs& pairs) {
  if (!pairs.empty()) out += fmt::format("    {}:\n", name);
  for (const auto& [key, value] : pairs) out += fmt::format("      {}: {}\n", yaml_text(key), yaml_text(value));
}

std::string tables_and_entities_yaml(const Discovery& discovery) {
  std::string out = "tables:\n";
  for (const ProposedTable& table : discovery.tables) {
    out += fmt::format("  {}:{}\n", yaml_text(table.alias), table.name.empty() && table.key.empty() ? " {}" : "");
    append_yaml_field(out, "name", table.name);
    if (table.key.empty()) continue;
    out += fmt::format("    key: {}{}\n", yaml_text(table.key), table.key_inferred ? "  # inferred: check it" : "");
  }
  out += "\nentities:\n";
  for (const ProposedEntity& entity : discovery.entities) {
    out += fmt::format("  {}:  # {}\n", yaml_text(entity.name), count_of(entity.items, "item"));
    append_yaml_field(out, "table", entity.table);
    append_yaml_pairs(out, "match", entity.match);
    append_yaml_field(out, "where", entity.where);
  }
  return out;
}

}  // namespace

std::vector<std::string> ProposedRule::evidence() const {
  std::vector<std::string> sentences;
  sentences.reserve(copies.size() + 2);
  for (const ProposedCopy& copy : copies) {
    sentences.push_back(
        fmt::format("{}: {} of {} agree.", copy.path, with_commas(copy.agree), with_commas(copy.compared)));
  }
  if (references > 0) {
    sentences.push_back(fmt::format("{} of {} references resolve.", with_commas(resolved), with_commas(references)));
  }
  if (sampled) sentences.emplace_back("These counts are of a sample.");
  for (const auto& [index, entity] : {std::tie(via, holder), std::tie(source_via, source)}) {
    if (index.name.empty()) continue;
    sentences.push_back(
        fmt::format("Index {} lists every {} ({} checked).", index.name, entity, with_commas(index.items_checked)));
  }
  if (!snapshot.empty()) {
    sentences.push_back(fmt::format("Looks like a historical snapshot: {}.", snapshot));
    sentences.emplace_back("A value that should stay as it was needs no rule.");
  }
  return sentences;
}

std::string rule_yaml(const ProposedRule& rule, bool repair) {
  std::string out;
  for (const std::string& sentence : rule.evidence()) out += fmt::format("  # {}\n", printable(sentence));
  out += fmt::format("  {}:\n", yaml_text(rule.name));
  append_yaml_field(out, "holder", rule.holder);
  append_yaml_field(out, "each", rule.each);
  append_yaml_field(out, "where", rule.where);
  append_yaml_field(out, "source", rule.source);
  append_yaml_field(out, "source_where", rule.source_where);
  append_yaml_pairs(out, "join", rule.joins);
  append_yaml_field(out, "via", rule.via.name);
  append_yaml_field(out, "source_via", rule.source_via.name);
  TextPairs copies;
  for (const ProposedCopy& copy : rule.copies) copies.emplace_back(copy.path, copy.value);
  append_yaml_pairs(out, "copy", copies);
  return repair ? out : out + "    repair: false\n";
}

std::string rules_yaml(const Discovery& discovery) {
  std::vector<AcceptedRule> all;
  all.reserve(discovery.rules.size());
  for (const ProposedRule& rule : discovery.rules) all.push_back({rule.name});
  return rules_yaml(discovery, all);
}

std::string rules_yaml(const Discovery& discovery, const std::vector<AcceptedRule>& accepted) {
  std::string out = fmt::format(
      "# Proposed by `prejoin discover` from {}{}.\n"
      "# `prejoin audit` checks these rules. One with `repair: false` is reported and never written.\n",
      discovery.sampled ? "a sample of " : "", count_of(discovery.items_read, "item"));
  for (const std::string& note : discovery.notes) out += fmt::format("# {}\n", printable(note));
  out += "\n" + tables_and_entities_yaml(discovery) + (accepted.empty() ? "\nrules: {}\n" : "\nrules:");
  for (const AcceptedRule& choice : accepted) {
    const auto rule = std::ranges::find(discovery.rules, choice.name, &ProposedRule::name);
    if (rule == discovery.rules.end()) {
      throw bad_input(fmt::format("No rule named {} was proposed.", choice.name), "Run the discovery again.");
    }
    ProposedRule written = *rule;
    const auto is_accepted = [&](const std::string& name) {
      return std::ranges::contains(accepted, name, &AcceptedRule::name);
    };
    for (ProposedIndex* index : {&written.via, &written.source_via}) {
      if (!std::ranges::all_of(index->key_rules, is_accepted)) *index = {};
    }
    out += "\n" + rule_yaml(written, choice.repair);
  }
  return out;
}

}  // namespace prejoin
