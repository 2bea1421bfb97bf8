#include "store/dynamodb/crt.h"

#include <aws/http/http.h>
#include <aws/io/channel.h>
#include <aws/sdkutils/sdkutils.h>

#include <new>

namespace prejoin::dynamodb {

aws_allocator* crt_allocator() {
  // A request makes dozens of small allocations, and the program's allocator is far quicker than posix_memalign.
  static aws_allocator through_new{
      .mem_acquire = [](aws_allocator*, std::size_t size) { return ::operator new(size, std::nothrow); },
      .mem_release = [](aws_allocator*, void* memory) { ::operator delete(memory); }};
  [[maybe_unused]] static const bool started = [] {
    aws_http_library_init(aws_default_allocator());
    aws_sdkutils_library_init(aws_default_allocator());
    g_aws_channel_max_fragment_size = 64 << 10;  // the size of one read from a socket
    return true;
  }();
  return &through_new;
}

}  // namespace prejoin::dynamodb
