#pragma once
#include <fmt/format.h>
#include <simdjson.h>

#include <utility>

#include "base/error.h"
#include "value/item_decoder.h"
#include "value/path.h"

// For item_decoder.cpp.
namespace prejoin::decoding {

// Collects its path while the recursion unwinds, so that the happy path keeps none.
struct DecodeFault {
  Error error;
  Path path{};
};

[[noreturn]] inline void refuse_value(std::string cause) {
  throw DecodeFault{bad_input(std::move(cause), R"(Correct the value. DynamoDB JSON looks like {"name":{"S":"x"}}.)")};
}

[[noreturn]] inline void refuse_json(simdjson::error_code code, std::string_view wanted) {
  if (code == simdjson::INCORRECT_TYPE) refuse_value(fmt::format("Expected {}.", wanted));
  throw DecodeFault{invalid_json(code)};
}

template <typename Type>
Type unwrap(simdjson::simdjson_result<Type> result, std::string_view wanted = "JSON") {
  if (result.error() != simdjson::SUCCESS) [[unlikely]] {
    refuse_json(result.error(), wanted);
  }
  return std::move(result).value_unsafe();
}

[[noreturn]] inline void rethrow_inside(Step step) {
  try {
    throw;
  } catch (DecodeFault& fault) {
    fault.path.steps.insert(fault.path.steps.begin(), std::move(step));
    throw;
  } catch (const Error& error) {
    throw DecodeFault{error, {{std::move(step)}}};
  }
}

}  // namespace prejoin::decoding
