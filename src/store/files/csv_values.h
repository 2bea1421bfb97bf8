#pragma once
#include <memory>
#include <string_view>

#include "store/files/record_decoder.h"

namespace prejoin::files {

// "1250.5" for 1,250.5 with the mark '.', or for 1.250,5 and 1 250,5 with ','. Empty if the cell is no such number.
[[nodiscard]] std::string plain_number_in(std::string_view cell, char decimal_mark);
// What a cell would be if its column allowed it: number, boolean, null, list or map. Otherwise string.
[[nodiscard]] Type look_of(std::string_view cell);

// A value as the AWS console writes it in CSV. Empty for absent.
[[nodiscard]] std::string csv_cell(ValueView value);

// The key types of `table` and its indexes overrule what was inferred for their columns.
[[nodiscard]] std::unique_ptr<RecordDecoder> csv_decoder(const Part& part, const TableSchema& table,
                                                         const Projection& projection);

}  // namespace prejoin::files
