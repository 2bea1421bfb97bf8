#include "base/error.h"

#include <gtest/gtest.h>

namespace prejoin {

TEST(Error, GainsAPlaceAndKeepsItsNextStep) {
  const Error error = bad_input("no such entity", "Declare it.").at("prejoin.yaml:3:5");
  EXPECT_EQ(error.cause(), "prejoin.yaml:3:5: no such entity");
  EXPECT_EQ(error.next_step(), "Declare it.");
}

}  // namespace prejoin
