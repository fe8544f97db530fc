/* holdings.h: a table of which node has cached how much of each shard. A shard is the rows or cells of one task, in all
 * columns, identified by a hash of their location. Nodes are numbered from 0. A zeroed struct is an empty table. */
#pragma once

#include "base/hashset.h"

typedef struct ort_holding {
    uint64_t shard;
    uint64_t bytes; /* bytes of the shard that the node has cached; 0 if none are left */
    uint32_t node;
    uint32_t uses; /* how many tasks the node has recently run on the shard */
} ort_holding;

typedef struct ort_holdings {
    ort_buffer items;
    ort_hashset by_shard;
} ort_holdings;

/* Adds or replaces the entry for one shard on one node. Returns false when out of memory. */
ORTHANT_MUST_USE bool ort_holdings_set(ort_holdings *table, ort_holding holding);
/* Returns the next node that holds some of `shard`, or NULL. Set `*probe` to 0 before the first call. */
const ort_holding *ort_holdings_next(const ort_holdings *table, uint64_t shard, size_t *probe);
void ort_holdings_forget(ort_holdings *table, uint32_t node);
void ort_holdings_free(ort_holdings *table);
