#include "store/dynamodb/stream_records.h"
#include "target.h"

// The input is a reply to GetRecords, or a Lambda event.
void fuzz(std::string_view input) {
  using namespace prejoin;
  for (const Projection& projection : {projection_of({"a"}), Projection()}) {
    const dynamodb::RecordBatch batch = dynamodb::parse_records(std::string(input), projection);
    require(batch.records.size() == batch.origins.size());
  }
}
