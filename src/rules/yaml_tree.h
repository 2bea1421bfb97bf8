#pragma once
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"

namespace prejoin::yaml {

constexpr std::size_t max_bytes = 1 << 20;
constexpr std::size_t max_depth = 16;
// Of keys and values once every alias is written out.
constexpr std::size_t max_expanded_bytes = 4 * max_bytes;

struct Node;

struct Entry {
  const Node* key;  // always text
  const Node* value;
};

struct Node {
  enum class Kind { null, text, list, map };
  Kind kind = Kind::null;
  int line = 0;  // from 1
  int column = 0;
  std::string text{};
  std::vector<const Node*> elements{};
  std::vector<Entry> entries{};  // in the file's order, with `<<` merged in
  std::size_t expanded_bytes = 0;
};

// One YAML document that knows where each part of it stands. Duplicate and null keys are errors.
class Document {
 public:
  // Throws Error with the place.
  Document(std::string text, std::string file_name);

  [[nodiscard]] const Node& root() const { return *root_; }
  // "prejoin.yaml:12:3"
  [[nodiscard]] std::string place(const Node& node) const;
  [[nodiscard]] Error error(const Node& node, std::string cause, std::string next_step) const;
  // The node's line, from the node on.
  [[nodiscard]] std::string_view rest_of_line(const Node& node) const;

 private:
  class Builder;
  void refuse_no_break_spaces() const;

  std::string text_;
  std::string file_name_;
  std::vector<std::unique_ptr<Node>> nodes_;
  const Node* root_ = nullptr;
};

}  // namespace prejoin::yaml
