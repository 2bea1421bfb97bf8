#include "base/error.h"

#include <utility>

namespace prejoin {

Error::Error(ErrorCode code, std::string cause, std::string next_step)
    : code_(code), cause_(std::move(cause)), next_step_(std::move(next_step)) {}

Error Error::at(const std::string& place) const {
  return place.empty() ? *this : Error(code_, place + ": " + cause_, next_step_);
}

Error bad_input(std::string cause, std::string next_step) {
  return {ErrorCode::bad_input, std::move(cause), std::move(next_step)};
}

}  // namespace prejoin
