#pragma once
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace prejoin::files {

// Bytes in order, for one thread at a time. Failures throw Error.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // Fills the buffer; fewer bytes only at the end.
  virtual std::size_t read(char* buffer, std::size_t size) = 0;
};

// The same bytes, with an Error at their end unless they have this base64 MD5. `name` is for messages.
[[nodiscard]] std::unique_ptr<ByteSource> checked(std::unique_ptr<ByteSource> source, std::string md5,
                                                  std::string name);

struct Text {
  std::unique_ptr<ByteSource> source;
  bool compressed = false;
};

// The bytes as UTF-8 with no byte-order mark, out of gzip and UTF-16.
[[nodiscard]] Text as_text(std::unique_ptr<ByteSource> source, const std::string& name);

}  // namespace prejoin::files
