#include "rules/load.h"
#include "target.h"

void fuzz(std::string_view input) { require(prejoin::parse_rules(std::string(input), "fuzz.yaml") != nullptr); }
