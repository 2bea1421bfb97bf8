#pragma once
#include <map>
#include <string>

#include "store/files/file_reader.h"
#include "store/files/part.h"

namespace prejoin::files {

// Every table that the paths give, by its deployed name.
[[nodiscard]] std::map<std::string, FileTable> take_inventory(Storage& storage, const FileOptions& options,
                                                              const Job& job);

}  // namespace prejoin::files
