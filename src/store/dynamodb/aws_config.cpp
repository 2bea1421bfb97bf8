#include "store/dynamodb/aws_config.h"

#include <aws/common/string.h>
#include <aws/sdkutils/aws_profile.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"
#include "store/dynamodb/crt.h"

namespace prejoin::dynamodb {
namespace {

constexpr std::size_t max_shared_file_bytes = 16 << 20;

using CrtString = CrtPointer<aws_string, aws_string_destroy>;

CrtString crt_string(std::string_view text) {
  const aws_byte_cursor cursor = cursor_of(text);
  return CrtString(aws_string_new_from_cursor(crt_allocator(), &cursor));
}

std::string text_of(const aws_string* text) { return text == nullptr ? "" : aws_string_c_str(text); }

std::string first_given(std::initializer_list<std::string> candidates) {
  for (const std::string& candidate : candidates) {
    if (!candidate.empty()) return candidate;
  }
  return "";
}

std::shared_ptr<aws_profile_collection> load_shared_file(aws_profile_source_type kind) {
  const auto find_path = kind == AWS_PST_CONFIG ? aws_get_config_file_path : aws_get_credentials_file_path;
  const std::string path = text_of(CrtString(find_path(crt_allocator(), nullptr)).get());
  if (access(path.c_str(), F_OK) != 0) return nullptr;
  const std::string text = read_file(path, max_shared_file_bytes);
  const aws_byte_buf buffer = aws_byte_buf_from_array(text.data(), text.size());
  aws_profile_collection* sections = aws_profile_collection_new_from_buffer(crt_allocator(), &buffer, kind);
  if (sections == nullptr) {
    throw bad_input(fmt::format("{} is not a valid AWS configuration file.", path),
                    "Each line must be a [section], a comment, or an unindented name = value inside a section.");
  }
  return {sections, aws_profile_collection_release};
}

const aws_profile* find_section(const aws_profile_collection* file, std::string_view name,
                                aws_profile_section_type kind = AWS_PROFILE_SECTION_TYPE_PROFILE) {
  return file == nullptr ? nullptr : aws_profile_collection_get_section(file, kind, crt_string(name).get());
}

const aws_profile_property* find_setting(const aws_profile* section, std::string_view name) {
  return section == nullptr ? nullptr : aws_profile_get_property(section, crt_string(name).get());
}

std::string setting_text(const aws_profile* section, std::string_view name) {
  const aws_profile_property* setting = find_setting(section, name);
  return setting == nullptr ? "" : text_of(aws_profile_property_get_value(setting));
}

}  // namespace

bool Profile::exists() const {
  return find_section(config_.get(), name_) != nullptr || find_section(credentials_.get(), name_) != nullptr;
}

std::string Profile::operator[](std::string_view setting) const {
  return first_given({in_credentials_file(setting), setting_text(find_section(config_.get(), name_), setting)});
}

std::string Profile::in_credentials_file(std::string_view setting) const {
  return setting_text(find_section(credentials_.get(), name_), setting);
}

std::string Profile::service_endpoint(std::string_view service) const {
  const std::string name = (*this)["services"];
  if (name.empty()) return "";
  const aws_profile* section = find_section(config_.get(), name, AWS_PROFILE_SECTION_TYPE_SERVICES);
  if (section == nullptr) {
    throw bad_input(fmt::format("The AWS profile {} names [services {}], which does not exist.", name_, name),
                    "Add that section to the AWS config file, or remove the profile's `services` line.");
  }
  const aws_profile_property* entry = find_setting(section, service);
  if (entry == nullptr) return "";
  return text_of(aws_profile_property_get_sub_property(entry, crt_string("endpoint_url").get()));
}

AwsConfig::AwsConfig(AwsOptions options) : options_(std::move(options)) {
  profile_.name_ = "default";
  profile_.config_ = load_shared_file(AWS_PST_CONFIG);
  profile_.credentials_ = load_shared_file(AWS_PST_CREDENTIALS);
  const std::string name =
      first_given({options_.profile, environment("AWS_PROFILE"), environment("AWS_DEFAULT_PROFILE")});
  if (!name.empty() && name != "default") profile_ = other_profile(name);
}

Profile AwsConfig::other_profile(const std::string& name) const {
  Profile other = profile_;
  other.name_ = name;
  if (!other.exists()) {
    throw Error(ErrorCode::access_denied, fmt::format("There is no AWS profile named {}.", name),
                "`aws configure list-profiles` lists them; choose one with --profile or AWS_PROFILE.");
  }
  return other;
}

std::string AwsConfig::region_if_any() const {
  std::string region =
      first_given({options_.region, environment("AWS_REGION"), environment("AWS_DEFAULT_REGION"), profile_["region"]});
  // It becomes part of a host name.
  if (region.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    throw bad_input(fmt::format("\"{}\" is not an AWS region.", region), "Give one such as --region us-east-1.");
  }
  return region;
}

std::string AwsConfig::region() const {
  std::string region = region_if_any();
  if (region.empty()) {
    throw bad_input("No AWS region is set.",
                    "Pass --region or set AWS_REGION. To work without AWS, use --local FILE or --from PATH.");
  }
  return region;
}

std::string AwsConfig::custom_endpoint(std::string_view service) const {
  if (!options_.endpoint_url.empty() && service != "sts") return options_.endpoint_url;
  if (enabled("ignore_configured_endpoint_urls")) return "";
  return first_given({environment("AWS_ENDPOINT_URL_" + upper_case(service)), environment("AWS_ENDPOINT_URL"),
                      profile_.service_endpoint(service), profile_["endpoint_url"]});
}

std::string AwsConfig::variable_or_setting(std::string_view setting) const {
  return first_given({environment("AWS_" + upper_case(setting)), profile_[setting]});
}

bool AwsConfig::enabled(std::string_view setting) const {
  return equal_ignoring_case(variable_or_setting(setting), "true");
}

std::string AwsConfig::ca_file() const {
  std::string chosen =
      first_given({variable_or_setting("ca_bundle"), environment("REQUESTS_CA_BUNDLE"), environment("SSL_CERT_FILE")});
  if (!chosen.empty()) {
    if (access(chosen.c_str(), R_OK) == 0) return chosen;
    throw bad_input(fmt::format("The CA bundle {} cannot be read.", chosen),
                    "Point AWS_CA_BUNDLE, or the profile's ca_bundle, at a PEM file.");
  }
  // The libraries' own default is a path on the machine that built them.
  for (const char* path :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

}  // namespace prejoin::dynamodb
