// Replaces operator new and delete for the whole program.
#include <mimalloc-new-delete.h>
