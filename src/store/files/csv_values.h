#pragma once
#include <memory>
#include <string_view>

#include "store/files/record_decoder.h"

namespace prejoin::files {

// Whether reading the cell as a number would lose nothing but zeros after the point: 007 and +1 are text.
[[nodiscard]] bool is_plain_number(std::string_view cell);
// What a cell would be if its column allowed it: number, boolean, null, list or map. Otherwise string.
[[nodiscard]] Type look_of(std::string_view cell);

// A value as the AWS console writes it in CSV. Empty for absent.
[[nodiscard]] std::string csv_cell(ValueView value);

// The key types of `table` and its indexes overrule what was inferred for their columns.
[[nodiscard]] std::unique_ptr<RecordDecoder> csv_decoder(const Part& part, const TableSchema& table,
                                                         const Projection& projection);

}  // namespace prejoin::files
