#include "store/dynamodb/signer.h"

#include <aws/common/encoding.h>
#include <aws/common/uri.h>
#include <fmt/format.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <array>
#include <ctime>
#include <filesystem>

#include "store/dynamodb/crt.h"

namespace prejoin::dynamodb {
namespace {

constexpr std::string_view json_content_type = "application/x-amz-json-1.0";

using Sha256 = std::array<unsigned char, 32>;

std::string_view digest_bytes(const Sha256& digest) {
  return view_of(aws_byte_cursor_from_array(digest.data(), digest.size()));
}

void append_digest(std::string& out, const Sha256& digest) {
  std::array<char, 2 * sizeof digest + 1> text{};
  aws_byte_buf hex = aws_byte_buf_from_empty_array(text.data(), text.size());
  const aws_byte_cursor bytes = cursor_of(digest_bytes(digest));
  aws_hex_encode(&bytes, &hex);
  out.append(text.data(), 2 * sizeof digest);
}

// Normalised, and escaped a second time.
std::string canonical_path(const std::string& path) {
  const std::string normal = std::filesystem::path(path).lexically_normal();
  aws_byte_buf escaped;
  aws_byte_buf_init(&escaped, crt_allocator(), normal.size());
  const CrtPointer<aws_byte_buf, aws_byte_buf_clean_up> cleanup(&escaped);
  const aws_byte_cursor text = cursor_of(normal);
  aws_byte_buf_append_encoding_uri_path(&escaped, &text);
  return std::string(view_of(aws_byte_cursor_from_buf(&escaped)));
}

}  // namespace

// OpenSSL's contexts, kept because making one costs more than hashing a request.
class Signer::Hashes {
 public:
  Sha256 hash(std::string_view text) {
    Sha256 digest{};
    require(EVP_DigestInit_ex2(digest_.get(), sha256_.get(), nullptr) == 1 &&
            EVP_DigestUpdate(digest_.get(), text.data(), text.size()) == 1 &&
            EVP_DigestFinal_ex(digest_.get(), digest.data(), nullptr) == 1);
    return digest;
  }

  void set_key(std::string_view key) {
    std::string name = "SHA256";
    const std::array parameters{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, name.data(), 0),
                                OSSL_PARAM_construct_end()};
    require(mac_ && EVP_MAC_init(mac_.get(), cursor_of(key).ptr, key.size(), parameters.data()) == 1);
  }

  Sha256 hmac(std::string_view text) {
    Sha256 digest{};
    require(EVP_MAC_init(mac_.get(), nullptr, 0, nullptr) == 1 &&
            EVP_MAC_update(mac_.get(), cursor_of(text).ptr, text.size()) == 1 &&
            EVP_MAC_final(mac_.get(), digest.data(), nullptr, digest.size()) == 1);
    return digest;
  }

 private:
  static void require(bool worked) {
    if (!worked) throw Error(ErrorCode::unavailable, "OpenSSL could not sign a request.", "Check OPENSSL_CONF.");
  }

  CrtPointer<EVP_MD, EVP_MD_free> sha256_{EVP_MD_fetch(nullptr, "SHA256", nullptr)};
  CrtPointer<EVP_MD_CTX, EVP_MD_CTX_free> digest_{EVP_MD_CTX_new()};
  CrtPointer<EVP_MAC, EVP_MAC_free> hmac_{EVP_MAC_fetch(nullptr, "HMAC", nullptr)};
  CrtPointer<EVP_MAC_CTX, EVP_MAC_CTX_free> mac_{hmac_ ? EVP_MAC_CTX_new(hmac_.get()) : nullptr};
};

Signer::Signer(const Endpoint& endpoint, std::string region)
    : endpoint_(&endpoint),
      region_(std::move(region)),
      canonical_path_(canonical_path(endpoint.path)),
      hashes_(std::make_unique<Hashes>()) {}

Signer::~Signer() = default;

void Signer::prepare(const std::shared_ptr<const Credentials>& credentials, std::int64_t epoch_second) {
  const std::time_t time = epoch_second;
  std::tm utc{};
  std::array<char, 32> stamp{};
  timestamp_.assign(stamp.data(), std::strftime(stamp.data(), stamp.size(), "%Y%m%dT%H%M%SZ", gmtime_r(&time, &utc)));
  const std::string day = timestamp_.substr(0, 8);

  hashes_->set_key("AWS4" + credentials->secret);
  for (const std::string_view part : std::array<std::string_view, 4>{day, region_, "dynamodb", "aws4_request"}) {
    hashes_->set_key(digest_bytes(hashes_->hmac(part)));
  }

  const bool temporary = !credentials->token.empty();
  const std::string scope = fmt::format("{}/{}/dynamodb/aws4_request", day, region_);
  signed_headers_ = temporary ? "content-type;host;x-amz-date;x-amz-security-token;x-amz-target"
                              : "content-type;host;x-amz-date;x-amz-target";
  canonical_start_ = fmt::format("POST\n{}\n\ncontent-type:{}\nhost:{}\nx-amz-date:{}\n", canonical_path_,
                                 json_content_type, endpoint_->authority, timestamp_);
  if (temporary) canonical_start_ += fmt::format("x-amz-security-token:{}\n", credentials->token);
  string_to_sign_start_ = fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n", timestamp_, scope);
  authorization_start_ = fmt::format(
      "AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature=", credentials->key_id, scope, signed_headers_);
  credentials_ = credentials;
  second_ = epoch_second;
}

OutgoingRequest Signer::request(std::string_view target, std::string_view body,
                                const std::shared_ptr<const Credentials>& credentials, std::int64_t epoch_second) {
  if (credentials != credentials_ || epoch_second != second_) prepare(credentials, epoch_second);
  text_.assign(canonical_start_).append("x-amz-target:").append(target).append("\n\n");
  append_digest(text_.append(signed_headers_).append("\n"), hashes_->hash(body));
  const Sha256 canonical_request = hashes_->hash(text_);
  append_digest(text_.assign(string_to_sign_start_), canonical_request);
  const Sha256 signature = hashes_->hmac(text_);
  append_digest(text_.assign(authorization_start_), signature);

  OutgoingRequest request("POST", *endpoint_, endpoint_->path, body);
  request.add_header("Content-Type", json_content_type);
  request.add_header("X-Amz-Date", timestamp_);
  if (!credentials->token.empty()) request.add_header("X-Amz-Security-Token", credentials->token);
  request.add_header("X-Amz-Target", target);
  request.add_header("Authorization", text_);
  request.add_header("User-Agent", "prejoin/" PREJOIN_VERSION);
  return request;
}

}  // namespace prejoin::dynamodb
