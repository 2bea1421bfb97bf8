#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "store/files/json_cursor.h"
#include "store/files/outline.h"
#include "value/json.h"

namespace prejoin::files {
namespace {

// CloudFormation takes a template of 1 MB.
constexpr std::size_t max_template_bytes = 4 << 20;

// Writes YAML as JSON, with CloudFormation's short forms written out: !Ref x becomes {"Ref": "x"}.
class YamlAsJson {
 public:
  explicit YamlAsJson(const YAML::Node& root) { write(root, 0); }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void write(const YAML::Node& node, int depth) {
    // Aliases can multiply a small file, or stand inside what they name.
    if (depth > max_json_depth || text_.size() > 4 * max_template_bytes) {
      throw YAML::Exception(node.Mark(), "it nests too deeply, or aliases make it too large");
    }
    const std::string& tag = node.Tag();
    const bool function = tag.size() > 1 && tag.starts_with('!');
    if (function) json_.begin_object().key((tag == "!Ref" || tag == "!Condition" ? "" : "Fn::") + tag.substr(1));
    if (node.IsMap()) {
      write_map(node, depth);
    } else if (node.IsSequence()) {
      json_.begin_array();
      for (const YAML::Node& element : node) write(element, depth + 1);
      json_.end_array();
    } else if (!node.IsScalar()) {
      json_.raw("null");
    } else if (tag == "?" && (node.Scalar() == "true" || node.Scalar() == "false")) {
      json_.raw(node.Scalar());
    } else {
      json_.value(std::string_view(node.Scalar()));
    }
    if (function) json_.end_object();
  }

  void write_map(const YAML::Node& map, int depth) {
    std::map<std::string, YAML::Node> members;
    std::vector<YAML::Node> maps{map};  // and those that `<<` merges in, whose members count for less
    for (std::size_t at = 0; at < maps.size() && at < max_json_depth; ++at) {
      for (const auto& member : YAML::Node(maps[at])) {
        if (member.first.Scalar() != "<<") {
          members.emplace(member.first.Scalar(), member.second);
        } else if (member.second.IsMap()) {
          maps.push_back(member.second);
        } else {
          for (const YAML::Node& merged : member.second) maps.push_back(merged);
        }
      }
    }
    json_.begin_object();
    for (const auto& [name, value] : members) {
      json_.key(name);
      write(value, depth + 1);
    }
    json_.end_object();
  }

  std::string text_;
  JsonWriter json_{text_};
};

}  // namespace

bool starts_as_yaml_schema(std::string_view text) {
  bool first = true;
  for (const auto piece : std::views::split(text, text.contains('\n') ? '\n' : '\r')) {
    const std::string_view line(piece);
    const std::size_t indent = line.find_first_not_of(json_space);
    if (indent == std::string_view::npos || line[indent] == '#' || line.starts_with("---")) continue;
    std::string_view name = line.substr(0, line.find(':'));
    const bool is_key = name.size() < line.size() && name.find_first_of("{[,;|\t ") == std::string_view::npos;
    if (std::exchange(first, false) && !is_key) return false;
    if (name.size() > 2 && name.starts_with('"')) name = name.substr(1, name.size() - 2);
    static constexpr std::string_view telling[] = {"AWSTemplateFormatVersion", "Resources", "resources", "KeySchema",
                                                   "  KeySchema"};
    if (line.contains(':') && std::ranges::contains(telling, name)) return true;
  }
  return false;
}

std::vector<FileTable> outline_yaml(const DataFile& file, TextStream& stream, const Job& job) {
  while (stream.rest().size() <= max_template_bytes && stream.fill()) {
  }
  if (stream.rest().size() > max_template_bytes) {
    throw bad_input(fmt::format("{} is YAML of more than {} MB, the limit.", file.name, max_template_bytes >> 20),
                    "Give only a template or a table's description in YAML, and items as JSON or CSV.");
  }
  std::string text(stream.rest());
  if (!text.contains('\n')) std::ranges::replace(text, '\r', '\n');
  Value document;
  try {
    document = parse_plain_json(YamlAsJson(YAML::Load(text)).text(), 2 * max_json_depth + 2);
  } catch (const YAML::Exception& failure) {
    throw bad_input(
        fmt::format("{}, line {}: This is not valid YAML: {}.", file.name, failure.mark.line + 1, failure.msg),
        "Check the indentation, and look for tabs and no-break spaces.");
  } catch (const Error& error) {
    throw error.at(file.name);
  }
  return described_tables(file, document, job);
}

}  // namespace prejoin::files
