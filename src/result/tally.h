/* tally.h: a tally is a result that is still being filled. Each thread fills its own, and they are merged at the end.
 *
 * On an error any function here jumps to the tally's trap, after which the tally can only be freed. */
#pragma once

#include "result/entries.h"
#include "result/result.h"

/* Sums consecutive leaves whose cells fall in the same groups, such as the days of a month at one place, cell by cell,
 * so that the groups themselves are updated only once. */
typedef struct ort_pile {
    ort_box box;  /* the cells of the first leaf */
    bool repeats; /* a second leaf had the same groups, so piling is likely to pay again */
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
    uint32_t sole_group; /* the group of entries that are added with a NULL `groups` */
    size_t cell_size;
    ort_buffer cells;    /* the running state of each group; all zeros is an empty state */
    uint8_t *first_cell; /* placed so that group 1 starts on a cache line */
    ort_buffer reached;  /* if groups come from coordinates: whether each has had an entry */
    ort_pile pile;
    ort_entries entries, spare_entries;
    size_t settled_entries;     /* how many entries top kept when it last discarded the rest */
    ort_buffer records, recent; /* for each kind's own use; records consist of 64-bit words */
    ort_buffer others;          /* the ort_entries that select has taken over from other tallies */
    ort_buffer numbers, scratch;
    /* For an approximate query on lossy data: the largest error of any value, and the least weight if negative. */
    double max_error, lightest;
} ort_tally;

/* Entries that are cells of one leaf, for a result whose groups follow from the cells' coordinates. */
typedef struct ort_placed_cells {
    const ort_box *box;
    size_t first, count;
    const int64_t *places; /* each entry's offset from cell `first`; NULL if they are consecutive */
    bool in_one_group;
    uint32_t group;
} ort_placed_cells;

/* Initialises a zeroed tally for the result `spec`. The budget must outlive it. */
void ort_tally_init(ort_tally *tally, const ort_result_spec *spec, ort_budget *budget, ort_trap *trap);
bool ort_tally_takes_narrow(const ort_tally *tally, size_t input);
/* Adds `n` entries. `inputs` holds a vector for each key, then the result's other arguments. */
void ort_tally_add(ort_tally *tally, size_t n, const ort_vector *inputs);
/* Adds cells of a leaf; `inputs` excludes the keys. Some may be buffered: call ort_tally_flush before reading. */
void ort_tally_add_cells(ort_tally *tally, const ort_placed_cells *cells, const ort_vector *inputs);
void ort_tally_flush(ort_tally *tally);
/* Adds `n` entries whose group numbers are already known. `inputs` excludes the keys. */
void ort_tally_add_grouped(ort_tally *tally, size_t n, const uint32_t *groups, const ort_vector *inputs);
/* Adds `count` entries that total `sum` to one group of an unweighted count, total or mean. */
void ort_tally_add_sum(ort_tally *tally, uint32_t group, uint64_t count, double sum);
/* For a top without `by=`: whether it is already full of keys above `key`, so that such an entry cannot enter. */
bool ort_top_outranks(const ort_tally *tally, ort_scalar key);
void ort_tally_merge(ort_tally *into, ort_tally *other);
/* Turns the tally into the finished result `out`, whose arrays are allocated in `owner`. */
void ort_tally_finish(ort_tally *tally, ort_results *owner, ort_result *out);
/* Finishes the tally as estimates with bounds; it can then be filled further. Returns what ort_bound_result does. */
double ort_tally_estimate(ort_tally *tally, double tolerance, ort_results *owner, ort_result *out);
void ort_tally_free(ort_tally *tally);
