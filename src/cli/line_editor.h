#pragma once
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace prejoin::cli {

// Reads lines from the terminal, with editing, history and completion. Make it before starting any thread.
class LineEditor {
 public:
  struct Choices {
    std::size_t replaced = 0;  // bytes before the cursor
    std::vector<std::string> words{};
  };
  using Complete = std::function<Choices(std::string_view line, std::size_t cursor)>;

  // The history is kept under this name, among the user's state files.
  LineEditor(std::string_view history_name, Complete complete);
  ~LineEditor();

  enum class Input { line, interrupted, ended };
  Input read(std::string prompt, std::string& line);
  void remember(const std::string& entry);

 private:
  struct Editor;
  std::unique_ptr<Editor> editor_;
};

}  // namespace prejoin::cli
