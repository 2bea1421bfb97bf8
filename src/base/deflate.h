#pragma once
#include <cstdint>
#include <string>
#include <string_view>

// Compression and checksums of bytes that are whole in memory.
namespace prejoin {

// The one that gzip and DynamoDB use.
[[nodiscard]] std::uint32_t crc32_of(std::string_view bytes);

// A whole gzip file. Several in a row are one too, so pages can be compressed apart.
[[nodiscard]] std::string gzip_member(std::string_view bytes);
// With no header or checksum.
[[nodiscard]] std::string deflated(std::string_view bytes);
// `out` must have the size of the result. False for damaged bytes.
[[nodiscard]] bool inflate_into(std::string& out, std::string_view bytes);

}  // namespace prejoin
