/* tally.h: a result while it is being filled. Each thread fills its own, and they merge.
 *
 * Every call may raise on the tally's trap, after which it can only be freed. */
#pragma once

#include "result/entries.h"
#include "result/result.h"

/* Leaves in a row whose cells have the same groups, such as the days of a month at one place, are summed cell by cell,
 * and go to their groups once. */
typedef struct ort_pile {
    ort_box box;  /* of the first */
    bool repeats; /* another has had its groups, so the next pile is likely to pay too */
    uint32_t height;
    ort_buffer rows; /* the group of each row's first cell; below 1 if it has none */
    ort_buffer sums, missing;
} ort_pile;

typedef struct ort_tally {
    const ort_result_spec *spec;
    const struct ort_tally_kind *kind;
    const ort_kernels *kernels;
    ort_trap *trap;
    ort_groups groups;
    uint32_t sole_group; /* of the entries that come without groups */
    size_t cell_size;
    ort_buffer cells;    /* one for each group; all zeros is an empty one */
    uint8_t *first_cell; /* group 1 starts a cache line, so that rows of groups seldom straddle them */
    ort_buffer reached;  /* a byte for each group of a lattice */
    ort_pile pile;
    ort_entries entries, spare_entries;
    size_t settled_entries;     /* how many were left when top last dropped its losers */
    ort_buffer records, recent; /* a kind's own; records are of 64-bit words */
    ort_buffer others;          /* the ort_entries that select has taken over from other tallies */
    ort_buffer numbers, scratch;
    /* Of an approximate query on lossy data: how far any value may be off, and the least weight if one is negative. */
    double max_error, lightest;
} ort_tally;

/* Entries that are cells of one leaf, for a result whose groups are a lattice. */
typedef struct ort_placed_cells {
    const ort_box *box;
    size_t first, count;
    const int64_t *places; /* from `first`; NULL if they follow one another */
    bool in_one_group;
    uint32_t group;
} ort_placed_cells;

/* `tally` starts as zeros. The budget must outlive it. */
void ort_tally_init(ort_tally *tally, const ort_result_spec *spec, ort_budget *budget, ort_trap *trap);
bool ort_tally_takes_narrow(const ort_tally *tally, size_t input);
/* `inputs` are a sink's, for `n` entries. */
void ort_tally_add(ort_tally *tally, size_t n, const ort_vector *inputs);
/* `inputs` start after the places. Some cells may wait for ort_tally_flush, which must come before the tally is read.
 */
void ort_tally_add_cells(ort_tally *tally, const ort_placed_cells *cells, const ort_vector *inputs);
void ort_tally_flush(ort_tally *tally);
/* For entries whose groups are known. `inputs` start after the keys. */
void ort_tally_add_grouped(ort_tally *tally, size_t n, const uint32_t *groups, const ort_vector *inputs);
/* For a count, a total or a mean without weights. */
void ort_tally_add_sum(ort_tally *tally, uint32_t group, uint64_t count, double sum);
/* For a top without keys: whether it has its fill of keys above this one. */
bool ort_top_outranks(const ort_tally *tally, ort_scalar key);
void ort_tally_merge(ort_tally *into, ort_tally *other);
/* What `out` refers to goes into `owner`. */
void ort_tally_finish(ort_tally *tally, ort_results *owner, ort_result *out);
/* The same with bounds, and it can be filled further. See ort_bound_result. */
double ort_tally_estimate(ort_tally *tally, double tolerance, ort_results *owner, ort_result *out);
void ort_tally_free(ort_tally *tally);
