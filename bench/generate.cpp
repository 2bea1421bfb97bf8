// Writes a table as an Export to S3: gzip data files and manifests with checksums. Beside them go the rules
// (prejoin.yaml) and what an audit must find (expected.json). The same arguments give the same bytes.
#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "generate/blog.h"
#include "generate/tracker.h"

namespace {

constexpr std::string_view export_folder = "AWSDynamoDB/01800000000000-0b10600d";
constexpr std::string_view table_arn = "arn:aws:dynamodb:us-east-1:111122223333:table/blog";
constexpr std::uint64_t items_per_file = 125'000;

std::string gzip(std::string& text) {
  std::vector<std::uint8_t> scratch(ISAL_DEF_LVL2_DEFAULT);
  std::string packed(text.size() + 1024, '\0');
  isal_zstream stream;
  isal_deflate_init(&stream);
  stream.level = 2;
  stream.level_buf = scratch.data();
  stream.level_buf_size = scratch.size();
  stream.gzip_flag = IGZIP_GZIP;
  stream.end_of_stream = 1;
  stream.next_in = reinterpret_cast<std::uint8_t*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<std::uint8_t*>(packed.data());
  stream.avail_out = packed.size();
  if (isal_deflate(&stream) != COMP_OK) throw std::runtime_error("gzip failed");
  packed.resize(stream.total_out);
  return packed;
}

std::string md5_base64(std::string_view bytes) {
  std::array<unsigned char, 16> digest{};
  std::array<unsigned char, 25> text{};
  EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_md5(), nullptr);
  EVP_EncodeBlock(text.data(), digest.data(), digest.size());
  return {text.begin(), text.end() - 1};
}

void save(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  file << bytes;
  file.close();
}

void save_manifest(const std::filesystem::path& folder, const std::string& name, std::string_view text) {
  save(folder / export_folder / (name + ".json"), text);
  save(folder / export_folder / (name + ".md5"), md5_base64(text));
}

void write_export(const std::filesystem::path& folder, const auto& table, std::uint64_t items,
                  std::uint64_t celebrity_posts) {
  std::filesystem::create_directories(folder / export_folder / "data");
  const std::uint64_t files = std::max<std::uint64_t>(4, items / items_per_file);
  std::vector<std::string> manifest(files);
  std::atomic<std::uint64_t> next_file = 0;
  std::atomic<std::uint64_t> findings = 0;
  std::atomic<std::uint64_t> json_bytes = 0;
  const auto write_files = [&] {
    std::string text;
    for (std::uint64_t file = next_file++; file < files; file = next_file++) {
      const std::uint64_t first = items * file / files;
      const std::uint64_t end = items * (file + 1) / files;
      text.clear();
      for (std::uint64_t item = first; item < end; ++item) findings += table.append_item(text, item);
      json_bytes += text.size();
      const std::string packed = gzip(text);
      const std::string key = fmt::format("{}/data/{:026}.json.gz", export_folder, file);
      save(folder / key, packed);
      manifest[file] = fmt::format(R"({{"itemCount":{},"md5Checksum":"{}","etag":"{}-1","dataFileS3Key":"{}"}})",
                                   end - first, md5_base64(packed), file, key);
    }
  };
  {
    std::vector<std::jthread> threads(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
    for (std::jthread& thread : threads) thread = std::jthread(write_files);
  }

  std::string listing;
  for (const std::string& line : manifest) listing += line + "\n";
  save_manifest(folder, "manifest-files", listing);
  save_manifest(folder, "manifest-summary",
                fmt::format(R"({{"version":"2020-06-30","exportArn":"{0}/export/01800000000000-0b10600d",)"
                            R"("startTime":"{1}","endTime":"{1}","exportTime":"{1}","tableArn":"{0}",)"
                            R"("s3Bucket":"blog-exports","s3Prefix":null,)"
                            R"("manifestFilesS3Key":"{2}/manifest-files.json","billedSizeBytes":{3},)"
                            R"("itemCount":{4},"outputFormat":"DYNAMODB_JSON"}})",
                            table_arn, "2027-01-15T08:00:00.000Z", export_folder, json_bytes.load(), items));
  save(folder / "prejoin.yaml", table.rules());
  save(folder / "expected.json", fmt::format(R"({{"items":{},"findings":{},"celebrity_posts":{},"json_bytes":{}}})",
                                             items, findings.load(), celebrity_posts, json_bytes.load()));
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  constexpr std::array shapes{"posts", "wide", "lists", "aggregates", "pairs", "orm"};
  if (arguments.size() != 5 || !std::ranges::contains(shapes, arguments[1])) {
    fmt::print(
        stderr,
        "usage: bench_generate FOLDER posts|wide|lists|aggregates|pairs|orm ITEMS STALE_SHARE CELEBRITY_SHARE\n");
    return 1;
  }
  const std::uint64_t items = std::stoull(arguments[2]);
  const double stale_share = std::stod(arguments[3]);
  if (arguments[1] == "orm") {
    write_export(arguments[0], generate::Tracker(stale_share), items, 0);
    return 0;
  }
  const generate::Blog blog(arguments[1], items, stale_share, std::stod(arguments[4]));
  write_export(arguments[0], blog, items, blog.celebrity_posts());
}
