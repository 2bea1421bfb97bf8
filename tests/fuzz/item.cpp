#include "memory_file.h"
#include "store/files/file_reader.h"
#include "target.h"
#include "value/json.h"

// The input is a data file of any format. Whatever is read from it must survive being written and read again.
void fuzz(std::string_view input) {
  using namespace prejoin;
  const MemoryFile file(input);
  const auto reader = open_files({.from = {file.path()}});
  const auto round_trip = [](const Page& page) {
    for (const ItemView item : page.items)
      require_accepted([&] { return parse_item_json(item_json(item)).view() == item; });
    return true;
  };
  const Job job;
  for (const std::string& name : reader->table_names(job)) {
    reader->scan(reader->describe(name, job), {.read = {projection_of({"a"})}}, round_trip, job);
    reader->scan(reader->describe(name, job), {}, round_trip, job);
  }
}
