#pragma once
#include <memory>
#include <string_view>

#include "store/files/part.h"
#include "value/projection.h"

namespace prejoin::files {

// Turns a part's records into items, for one thread at a time. Records come from a TextStream, which pads them.
// A result is valid until the next call. Bad input throws Error, naming the path.
class RecordDecoder {
 public:
  virtual ~RecordDecoder() = default;
  // Absent for a record that deletes.
  virtual ItemView item(std::string_view record) = 0;
  // The key whose earlier item this record replaces or deletes; absent if there is none.
  virtual ItemView changed_key(std::string_view /*record*/) { return {}; }
};

[[nodiscard]] std::unique_ptr<RecordDecoder> json_decoder(Shape shape, Projection projection);

// Of the first record, which stands for the rest. Never throws: decoding reports what is wrong.
[[nodiscard]] Shape shape_of(std::string_view record);

}  // namespace prejoin::files
