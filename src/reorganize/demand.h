/* demand.h: what the queries of a workload read, in terms that hold for any layout.
 *
 * Ownership: all of it belongs to the scope. Call these on a thread of ort_run_threads. */
#pragma once

#include "prune/pruner.h"
#include "reorganize/arrangement.h"

#define ORTHANT_FOREIGN SIZE_MAX

/* One column that a query reads. */
typedef struct ort_need {
    const ort_column *column;
    size_t position;   /* in the dataset; ORTHANT_FOREIGN for another dataset's variable */
    size_t stream;     /* its number among the program's inputs */
    double cell_bytes; /* stored, for each cell or row where it is read */
    double share;      /* the fraction of the leaves read in which some row needs this column */
} ort_need;

/* Streams that are read in the same leaves: those that the loop walks, or one variable that it joins. */
typedef struct ort_demand {
    const ort_layout *layout; /* the present one */
    ort_need *needs;
    size_t need_count;
    /* For each dimension and step, how many steps before it are wanted at all; NULL if every one is. */
    const uint32_t *wanted[ORTHANT_MAX_DIMENSIONS];

    /* The other fields are set only for the loop, and not for joins. */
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

/* Returns a pseudo-random number from 0 to below 1. The sequence is the same in every run. */
static inline double ort_draw(uint64_t *state) {
    return (double)(ort_hash_mix(ort_hash_mix(1, ++*state), 0x5bd1e995) >> 11) * 0x1p-53;
}
