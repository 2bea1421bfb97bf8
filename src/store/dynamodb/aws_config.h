#pragma once
#include <memory>
#include <string>
#include <string_view>

#include "store/dynamodb/aws_options.h"

struct aws_profile_collection;

namespace prejoin::dynamodb {

// One section of the config and credentials files together. It may not exist.
class Profile {
 public:
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool exists() const;
  // Empty if it is not set. The credentials file wins.
  [[nodiscard]] std::string operator[](std::string_view setting) const;
  [[nodiscard]] std::string in_credentials_file(std::string_view setting) const;
  // From the `services` section that the profile names.
  [[nodiscard]] std::string service_endpoint(std::string_view service) const;

 private:
  friend class AwsConfig;
  std::string name_;
  std::shared_ptr<aws_profile_collection> config_;
  std::shared_ptr<aws_profile_collection> credentials_;
};

// The flags, the environment and the shared files, in the AWS CLI's order. Failures throw Error.
class AwsConfig {
 public:
  // Refuses a named profile that does not exist.
  explicit AwsConfig(AwsOptions options);

  [[nodiscard]] const AwsOptions& options() const { return options_; }
  [[nodiscard]] const Profile& profile() const { return profile_; }
  // Refuses one that does not exist.
  [[nodiscard]] Profile other_profile(const std::string& name) const;

  // Empty if there is none.
  [[nodiscard]] std::string region_if_any() const;
  [[nodiscard]] std::string region() const;
  // For "dynamodb", "dynamodb_streams", "s3" or "sts"; empty for AWS's own. --endpoint-url does not cover STS.
  [[nodiscard]] std::string custom_endpoint(std::string_view service) const;
  // A setting that is true or false, such as use_fips_endpoint, or its AWS_ variable.
  [[nodiscard]] bool enabled(std::string_view setting) const;
  // The certificates to trust: the user's, or else this system's. Empty if there are none.
  [[nodiscard]] std::string ca_file() const;

 private:
  [[nodiscard]] std::string variable_or_setting(std::string_view setting) const;

  AwsOptions options_;
  Profile profile_;
};

}  // namespace prejoin::dynamodb
