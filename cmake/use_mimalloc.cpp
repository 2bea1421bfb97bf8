// Replaces operator new and delete for the whole program, and SQLite's allocator.
#include <mimalloc-new-delete.h>
#include <sqlite3.h>

namespace {

const sqlite3_mem_methods through_mimalloc{
    .xMalloc = [](int size) { return mi_malloc(size); },
    .xFree = mi_free,
    .xRealloc = [](void* memory, int size) { return mi_realloc(memory, size); },
    .xSize = [](void* memory) { return static_cast<int>(mi_usable_size(memory)); },
    .xRoundup = [](int size) { return size; },
    .xInit = [](void*) { return SQLITE_OK; },
    .xShutdown = [](void*) {},
};
[[maybe_unused]] const int configured = sqlite3_config(SQLITE_CONFIG_MALLOC, &through_mimalloc);

}  // namespace
