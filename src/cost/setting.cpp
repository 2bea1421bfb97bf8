#include "cost/setting.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace prejoin {

Setting::Setting(const YAML::Node& node, std::string name, std::string file_name, int line, int column)
    : node_(std::make_shared<YAML::Node>(node)),
      name_(std::move(name)),
      file_name_(std::move(file_name)),
      line_(line),
      column_(column) {}

Setting Setting::parse(const std::string& text, const std::string& file_name) {
  if (text.size() > max_settings_bytes) throw bad_input(file_name + " is larger than 1 MB.", "Shorten it.");
  try {
    return {YAML::Load(text), "The file", file_name, 0, 0};
  } catch (const YAML::Exception& fault) {
    throw Setting({}, "", file_name, fault.mark.line, fault.mark.column)
        .error("This is not valid YAML: " + printable(fault.msg) + ".", "Check the indentation and the quotes.");
  }
}

std::string Setting::place() const { return fmt::format("{}:{}:{}", file_name_, line_ + 1, column_ + 1); }

Error Setting::error(const std::string& cause, const std::string& next_step) const {
  return bad_input(cause, next_step).at(place());
}

std::vector<Setting> Setting::entries() const {
  if (!node_->IsMap()) throw error(name_ + " must hold names with values.", "Write lines like \"name: value\" in it.");
  std::vector<Setting> entries;
  std::set<std::string> seen;
  for (const auto& pair : *node_) {
    const Setting entry(pair.second, pair.first.Scalar(), file_name_, pair.first.Mark().line, pair.first.Mark().column);
    if (entry.name_.empty() || !is_utf8(entry.name_)) {
      throw entry.error("This name is empty, or not UTF-8 text.", "Give it a name, and save the file as UTF-8.");
    }
    if (!seen.insert(entry.name_).second) throw entry.error(entry.name_ + " is given twice.", "Remove one of them.");
    entries.push_back(entry);
  }
  return entries;
}

void Setting::allow_only(const std::vector<std::string>& names) const {
  for (const Setting& entry : entries()) {
    if (!std::ranges::contains(names, entry.name_)) {
      throw entry.error(fmt::format("There is no setting \"{}\" here.", entry.name_),
                        fmt::format("Did you mean {}? The settings are {}.", nearest_name(entry.name_, names),
                                    fmt::join(names, ", ")));
    }
    if (entry.name_ == "version" && entry.text() != "1") {
      throw entry.error("This prejoin reads version 1 only.", "Upgrade prejoin, or write \"version: 1\".");
    }
  }
}

std::optional<Setting> Setting::find(std::string_view name) const {
  for (Setting& entry : entries()) {
    if (entry.name_ == name) return std::move(entry);
  }
  return std::nullopt;
}

Setting Setting::require(std::string_view name) const {
  if (auto entry = find(name)) return *entry;
  throw error(fmt::format("{} has no {}.", name_, name), fmt::format("Add a line \"{}: ...\" to it.", name));
}

std::string Setting::text() const {
  if (!node_->IsScalar()) throw error(name_ + " needs one value.", "Write the value after the colon.");
  if (!is_utf8(node_->Scalar())) throw error(name_ + " is not UTF-8 text.", "Save the file as UTF-8.");
  return node_->Scalar();
}

std::size_t Setting::choice(const std::vector<std::string>& choices) const {
  const auto chosen = std::ranges::find(choices, lower_case(text()));
  if (chosen != choices.end()) return static_cast<std::size_t>(chosen - choices.begin());
  throw error(fmt::format("{} cannot be \"{}\".", name_, text()), fmt::format("Use {}.", fmt::join(choices, " or ")));
}

std::optional<double> Setting::number(std::string_view name, double (*parse)(std::string_view)) const {
  return find(name).transform([&](const Setting& entry) { return entry.as(parse); });
}

}  // namespace prejoin
