#pragma once
#include <string>
#include <vector>

#include "store/stream.h"

namespace prejoin::dynamodb {

// A reply to GetRecords, or the event that Lambda makes of one.
struct RecordBatch {
  struct Origin {
    std::string stream_arn{};  // in Lambda's events only
    std::string view{};
  };
  std::vector<StreamRecord> records{};
  std::vector<Origin> origins{};  // one for each record
  std::string next_iterator{};
};

// The images keep only the projected attributes. Throws Error for any other JSON.
[[nodiscard]] RecordBatch parse_records(std::string json, const Projection& projection);

}  // namespace prejoin::dynamodb
