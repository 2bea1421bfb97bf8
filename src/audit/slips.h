#pragma once
#include "audit/pairing.h"

namespace prejoin {

// After a complete read, throws Error for what is far more likely a typing slip in the rules than drift: an entity that
// matches nothing, a path that no item has, a join that pairs nothing, or a copy under nearly the name of another
// attribute. Notes a rule that checked nothing.
void refuse_slips(Pairing& pairing, const Job& job);

}  // namespace prejoin
