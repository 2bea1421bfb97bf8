#pragma once
#include "audit/pairing.h"

namespace prejoin {

// After a complete read, throws Error for what is far more likely a typing slip in the rules than drift: an entity that
// matches nothing, a path that no item has, or a join that pairs nothing. Notes a rule that checked nothing.
void refuse_slips(Pairing& pairing, const Job& job);

// Notes a path that is written, is on no holder, and is nearly the name of one that is. That may be a backfill, so it
// is no error. Reads a few items again if there is a path on no holder.
void note_written_slips(const Pairing& pairing, const Job& job);

}  // namespace prejoin
