#pragma once
#include <aws/common/byte_buf.h>

#include <memory>
#include <string_view>

// What every user of the AWS common runtime needs.
namespace prejoin::dynamodb {

// Starts the runtime's libraries on first use. They are never shut down.
[[nodiscard]] aws_allocator* crt_allocator();

[[nodiscard]] inline aws_byte_cursor cursor_of(std::string_view text) {
  return aws_byte_cursor_from_array(text.data(), text.size());
}
[[nodiscard]] inline std::string_view view_of(aws_byte_cursor cursor) {
  return {reinterpret_cast<const char*>(cursor.ptr), cursor.len};
}

template <auto release>
struct CrtRelease {
  template <typename Object>
  void operator()(Object* object) const {
    release(object);
  }
};

template <typename Object, auto release>
using CrtPointer = std::unique_ptr<Object, CrtRelease<release>>;

}  // namespace prejoin::dynamodb
