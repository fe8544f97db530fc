/* demand.h: what the queries of a workload read, in terms that hold for any layout.
 *
 * Ownership: all of it belongs to the scope. Call these on a thread of ort_run_threads. */
#pragma once

#include "prune/pruner.h"
#include "reorganize/arrangement.h"

#define ORTHANT_FOREIGN SIZE_MAX

typedef struct ort_need {
    const ort_column *column;
    size_t position;   /* in the dataset; ORTHANT_FOREIGN for a variable of another */
    size_t stream;     /* of the program */
    double cell_bytes; /* stored, for each cell or row where it is read */
    double share;      /* of the leaves that are read, in which some row needs this stream */
} ort_need;

/* Streams that are read in the same leaves: those that the loop walks, or one variable that it joins. */
typedef struct ort_demand {
    const ort_layout *layout; /* as it is */
    ort_need *needs;
    size_t need_count;
    /* For each dimension and step, how many steps before it are wanted at all; NULL if every one is. */
    const uint32_t *wanted[ORTHANT_MAX_DIMENSIONS];

    /* The rest is of the loop only. */
    ort_pruner *pruner;
    const ort_entry **roots; /* for each stream */
    bool prunes_by_values;
    const uint64_t *points; /* the indices of cells, drawn at random from those that make their leaves be read */
    size_t point_count;
} ort_demand;

typedef struct ort_query_demands {
    const char *name;
    double opening_bytes; /* the manifest, pages of columns, and coordinates */
    ort_demand loop, *joins;
    size_t join_count;
} ort_query_demands;

ort_query_demands ort_demands_of(ort_scope *scope, ort_dataset *dataset, const ort_anticipated *query);

/* Whether the loop must read a box, as far as coordinates and the abstracts of the whole dataset tell. */
bool ort_demand_reads(const ort_demand *demand, const ort_box *box);

/* Numbers from 0 to below 1, the same in every run. */
static inline double ort_draw(uint64_t *state) {
    return (double)(ort_hash_mix(ort_hash_mix(1, ++*state), 0x5bd1e995) >> 11) * 0x1p-53;
}
