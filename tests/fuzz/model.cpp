#include "advise/discover/data_model.h"
#include "memory_file.h"
#include "target.h"

// The input is an ORM's schema, as for `discover --model`.
void fuzz(std::string_view input) {
  const MemoryFile file(input);
  require(!prejoin::discover::read_data_model(file.path(), prejoin::Job()).empty());
}
