#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rules/yaml_tree.h"

namespace prejoin {

// One value in a prices or workload file, with its name and place. Every error names both.
class Setting {
 public:
  // The whole file, which must outlive this.
  explicit Setting(const yaml::Document& file) : Setting(file, {nullptr, &file.root()}) {}

  [[nodiscard]] std::string name() const { return entry_.key == nullptr ? "The file" : entry_.key->text; }
  [[nodiscard]] std::string place() const { return file_->place(entry_.key == nullptr ? *entry_.value : *entry_.key); }
  [[nodiscard]] Error error(const std::string& cause, const std::string& next_step) const;

  // Of a map, in the file's order.
  [[nodiscard]] std::vector<Setting> entries() const;
  // Refuses any other key, and a `version` that is not 1.
  void allow_only(const std::vector<std::string>& names) const;
  [[nodiscard]] std::optional<Setting> find(std::string_view key) const;
  [[nodiscard]] Setting require(std::string_view key) const;

  [[nodiscard]] std::string text() const;
  // The position of the text among the choices.
  [[nodiscard]] std::size_t choice(const std::vector<std::string>& choices) const;

  template <typename Parse>
  [[nodiscard]] auto as(Parse parse) const {
    const std::string scalar = text();
    try {
      return parse(scalar);
    } catch (const Error& fault) {
      throw fault.at(name()).at(place());
    }
  }
  [[nodiscard]] std::optional<double> number(std::string_view key, double (*parse)(std::string_view)) const;

 private:
  Setting(const yaml::Document& file, yaml::Entry entry) : file_(&file), entry_(entry) {}

  const yaml::Document* file_;
  yaml::Entry entry_;
};

}  // namespace prejoin
