#include "store/files/byte_source.h"

#include <fmt/format.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace prejoin::files {
namespace {

constexpr std::size_t input_block_bytes = 64 << 10;

class Md5Source : public ByteSource {
 public:
  Md5Source(std::unique_ptr<ByteSource> source, std::string md5, std::string name)
      : source_(std::move(source)), wanted_(std::move(md5)), name_(std::move(name)) {
    if (EVP_DigestInit_ex(context_.get(), EVP_md5(), nullptr) != 1) {
      throw Error(ErrorCode::unavailable, "OpenSSL offers no MD5 here, so the export cannot be verified.",
                  "Run with an OpenSSL configuration that includes the default provider.");
    }
  }

  std::size_t read(char* buffer, std::size_t size) override {
    if (!context_) return 0;
    const std::size_t got = source_->read(buffer, size);
    EVP_DigestUpdate(context_.get(), buffer, got);
    if (got < size) finish();
    return got;
  }

 private:
  void finish() {
    std::array<unsigned char, 16> digest{};
    EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
    context_.reset();
    const std::string found = to_base64({reinterpret_cast<const char*>(digest.data()), digest.size()});
    if (found == wanted_) return;
    throw bad_input(fmt::format("{} is truncated or damaged: its MD5 checksum is {}, and the export says {}.", name_,
                                found, wanted_),
                    "Download the export again.");
  }

  std::unique_ptr<ByteSource> source_;
  std::string wanted_;
  std::string name_;
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

// A source whose first bytes can be looked at.
class PeekedSource : public ByteSource {
 public:
  explicit PeekedSource(std::unique_ptr<ByteSource> source) : source_(std::move(source)), head_(3, '\0') {
    head_.resize(source_->read(head_.data(), head_.size()));
  }

  [[nodiscard]] bool starts_with(std::string_view mark) const { return head_.starts_with(mark); }
  bool drop(std::string_view mark) {
    if (!starts_with(mark)) return false;
    head_.erase(0, mark.size());
    return true;
  }

  std::size_t read(char* buffer, std::size_t size) override {
    const std::size_t early = head_.copy(buffer, size);
    head_.erase(0, early);
    return early == size ? size : early + source_->read(buffer + early, size - early);
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string head_;
};

class GzipSource : public ByteSource {
 public:
  GzipSource(std::unique_ptr<ByteSource> source, std::string name)
      : source_(std::move(source)), name_(std::move(name)) {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
  }

  std::size_t read(char* buffer, std::size_t size) override {
    state_.next_out = reinterpret_cast<std::uint8_t*>(buffer);
    state_.avail_out = static_cast<std::uint32_t>(size);
    while (state_.avail_out > 0) {
      const bool has_input = state_.avail_in > 0 || refill();
      if (state_.block_state == ISAL_BLOCK_FINISH) {
        if (!has_input) break;
        isal_inflate_reset(&state_);  // Joined gzip files are one file.
      }
      const std::uint32_t room = state_.avail_out;
      if (isal_inflate(&state_) < 0) throw damaged("is damaged: its gzip data does not decompress");
      const bool stuck = !has_input && state_.avail_out == room && state_.block_state != ISAL_BLOCK_FINISH;
      if (stuck) throw damaged("is truncated: its gzip data stops before the end");
    }
    return size - state_.avail_out;
  }

 private:
  bool refill() {
    state_.next_in = input_.data();
    state_.avail_in = static_cast<std::uint32_t>(source_->read(reinterpret_cast<char*>(input_.data()), input_.size()));
    return state_.avail_in > 0;
  }

  [[nodiscard]] Error damaged(std::string_view how) const {
    return bad_input(fmt::format("{} {}.", name_, how), "Download or write the file again.");
  }

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  inflate_state state_{};
  std::array<std::uint8_t, input_block_bytes> input_{};
};

// Windows PowerShell writes UTF-16 for `aws dynamodb scan > file`, and so does Excel for "Unicode text".
class Utf16Source : public ByteSource {
 public:
  Utf16Source(std::unique_ptr<ByteSource> source, const char* encoding, std::string name)
      : source_(std::move(source)), name_(std::move(name)) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) throw unreadable();
    converter_.reset(converter);
  }

  std::size_t read(char* buffer, std::size_t size) override {
    while (output_.size() < size && convert_block()) {
    }
    const std::size_t got = output_.copy(buffer, size);
    output_.erase(0, got);
    return got;
  }

 private:
  bool convert_block() {
    const std::size_t kept = input_.size();
    input_.resize(kept + input_block_bytes);
    input_.resize(kept + source_->read(input_.data() + kept, input_block_bytes));
    if (input_.empty()) return false;
    if (input_.size() == kept) throw unreadable();

    std::size_t in_left = input_.size();
    std::size_t out_left = 2 * in_left;
    output_.resize(output_.size() + out_left);
    char* in = input_.data();
    char* out = output_.data() + output_.size() - out_left;
    const bool failed = iconv(converter_.get(), &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1);
    if (failed && errno != EINVAL) throw unreadable();
    output_.resize(output_.size() - out_left);
    input_.erase(0, input_.size() - in_left);
    return true;
  }

  [[nodiscard]] Error unreadable() const {
    return bad_input(fmt::format("{} starts as UTF-16 text, but cannot be read as that.", name_), "Save it as UTF-8.");
  }

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
  std::string input_;
  std::string output_;
};

}  // namespace

std::unique_ptr<ByteSource> checked(std::unique_ptr<ByteSource> source, std::string md5, std::string name) {
  return std::make_unique<Md5Source>(std::move(source), std::move(md5), std::move(name));
}

Text as_text(std::unique_ptr<ByteSource> source, const std::string& name) {
  auto peeked = std::make_unique<PeekedSource>(std::move(source));
  const bool compressed = peeked->starts_with("\x1f\x8b");
  if (compressed) peeked = std::make_unique<PeekedSource>(std::make_unique<GzipSource>(std::move(peeked), name));
  if (peeked->drop("\xff\xfe")) return {std::make_unique<Utf16Source>(std::move(peeked), "UTF-16LE", name), compressed};
  if (peeked->drop("\xfe\xff")) return {std::make_unique<Utf16Source>(std::move(peeked), "UTF-16BE", name), compressed};
  peeked->drop("\xef\xbb\xbf");
  return {std::move(peeked), compressed};
}

}  // namespace prejoin::files
