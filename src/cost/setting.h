#pragma once
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace YAML {
class Node;
}

namespace prejoin {

constexpr std::size_t max_settings_bytes = 1 << 20;

// One value in a prices or workload file, with its name and place. Every error names both.
class Setting {
 public:
  [[nodiscard]] static Setting parse(const std::string& text, const std::string& file_name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string place() const;
  [[nodiscard]] Error error(const std::string& cause, const std::string& next_step) const;

  // Of a map, in the file's order.
  [[nodiscard]] std::vector<Setting> entries() const;
  // Refuses any other key, and a `version` that is not 1.
  void allow_only(const std::vector<std::string>& names) const;
  [[nodiscard]] std::optional<Setting> find(std::string_view name) const;
  [[nodiscard]] Setting require(std::string_view name) const;

  [[nodiscard]] std::string text() const;
  // The position of the text among the choices.
  [[nodiscard]] std::size_t choice(const std::vector<std::string>& choices) const;

  template <typename Parse>
  [[nodiscard]] auto as(Parse parse) const {
    const std::string scalar = text();
    try {
      return parse(scalar);
    } catch (const Error& fault) {
      throw fault.at(name_).at(place());
    }
  }
  [[nodiscard]] std::optional<double> number(std::string_view name, double (*parse)(std::string_view)) const;

 private:
  Setting(const YAML::Node& node, std::string name, std::string file_name, int line, int column);

  std::shared_ptr<const YAML::Node> node_;
  std::string name_;
  std::string file_name_;
  int line_;
  int column_;
};

}  // namespace prejoin
