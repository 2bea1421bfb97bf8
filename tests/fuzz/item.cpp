#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "store/files/file_reader.h"
#include "target.h"
#include "value/json.h"

// The input is a data file of any format. Whatever is read from it must survive being written and read again.
void fuzz(std::string_view input) {
  using namespace prejoin;
  const Descriptor file(memfd_create("fuzz", 0));
  require(write(file.get(), input.data(), input.size()) == static_cast<ssize_t>(input.size()));
  const auto reader = open_files({.from = {"/proc/self/fd/" + std::to_string(file.get())}});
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
