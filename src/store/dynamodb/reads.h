#pragma once
#include "store/dynamodb/session.h"

// Reader's three reads, with the contracts of store/store.h.
namespace prejoin::dynamodb {

void scan_table(Session& session, const TableSchema& table, const Scan& request, const PageSink& sink, const Job& job);
void run_queries(Session& session, const TableSchema& table, std::span<const Query> queries, const ReadOptions& options,
                 const QuerySink& sink, const Job& job);
[[nodiscard]] std::vector<Item> get_items(Session& session, const TableSchema& table, std::span<const Key> keys,
                                          const ReadOptions& options, const Job& job);

}  // namespace prejoin::dynamodb
