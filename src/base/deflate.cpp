#include "base/deflate.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <memory>
#include <stdexcept>

namespace prejoin {
namespace {

template <typename Stream>
void connect_buffers(Stream& stream, std::string_view in, std::string& out) {
  stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(in.data()));
  stream.avail_in = static_cast<std::uint32_t>(in.size());
  stream.next_out = reinterpret_cast<std::uint8_t*>(out.data());
  stream.avail_out = static_cast<std::uint32_t>(out.size());
}

std::string compressed(std::string_view bytes, std::uint16_t wrapping) {
  const auto workspace = std::make_unique_for_overwrite<std::uint8_t[]>(ISAL_DEF_LVL2_DEFAULT);
  std::string out(bytes.size() + (bytes.size() / 8) + 1024, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = wrapping;
  stream->end_of_stream = 1;
  stream->level = 2;
  stream->level_buf = workspace.get();
  stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
  connect_buffers(*stream, bytes, out);
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw std::logic_error("No room to deflate into");
  out.resize(stream->total_out);
  return out;
}

}  // namespace

std::uint32_t crc32_of(std::string_view bytes) {
  return crc32_gzip_refl(0, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
}

std::string gzip_member(std::string_view bytes) { return compressed(bytes, IGZIP_GZIP); }
std::string deflated(std::string_view bytes) { return compressed(bytes, IGZIP_DEFLATE); }

bool inflate_into(std::string& out, std::string_view bytes) {
  inflate_state state;
  isal_inflate_init(&state);
  connect_buffers(state, bytes, out);
  return isal_inflate_stateless(&state) == ISAL_DECOMP_OK;
}

}  // namespace prejoin
