/* table.h: stores regions as an event table with one row each. Rows are sorted along a Hilbert curve in small leaves,
 * so the table's min/max index acts as a packed R-tree. Each append's rows are sorted separately. docs/guides/find.md
 * lists the columns. The scope owns everything returned. */
#pragma once

#include "base/scope.h"
#include "options/query.h"
#include "result/result.h"

/* One region, with its bounding box. Along a longitude, `start + steps` may pass the end and wrap around. */
typedef struct ort_kept_region {
    uint64_t cells, sure_cells;
    double certainty_low, certainty_high; /* bounds on its highest score; equal unless the cells are lossy */
    uint64_t start[ORTHANT_MAX_DIMENSIONS], steps[ORTHANT_MAX_DIMENSIONS];
} ort_kept_region;

typedef struct ort_region_list {
    const ort_loop_space *space; /* the dimensions that the regions span, with coordinates */
    bool is_lossy;
    ort_buffer *regions; /* ort_kept_region items */
    const char *lossy;   /* the value for the columns' attribute `lossy`; may be NULL */
} ort_region_list;

static inline size_t ort_region_count(const ort_region_list *list) {
    return list->regions->size / sizeof(ort_kept_region);
}
static inline ort_kept_region *ort_regions_of(const ort_region_list *list) {
    return (ort_kept_region *)list->regions->bytes;
}
static inline double ort_certainty_of(const ort_kept_region *region) {
    return region->certainty_low + (region->certainty_high - region->certainty_low) / 2;
}

/* Whether the region has cells in the last step of dimension `d`, whose length is `end`. */
static inline bool ort_region_reaches(const ort_kept_region *region, int d, uint64_t end) {
    return region->start[d] + region->steps[d] >= end;
}

/* Returns the region's lower or upper coordinate along dimension `d`, as regions() in a query would give it. */
ort_scalar ort_region_bound(const ort_loop_space *space, const ort_kept_region *region, unsigned d, bool upper);
/* Returns the grid's coordinate variable for a dimension, or NULL if it has none. */
const ort_column *ort_scope_coordinate(ort_scope *scope, ort_dataset *grid, const ort_loop_dimension *dimension);

/* The part of a regions table that is rewritten after an append to the grid. The table keeps its first rows; then come
 * the regions that the append has finished, and last those that can still grow. */
typedef struct ort_region_tail {
    int d;              /* the growing dimension */
    uint64_t first_row; /* the first row to rewrite, at the start of a leaf */
    uint64_t kept_rows; /* rows that stay; those from `first_row` on start the list */
} ort_region_tail;

/* Commits the listed regions to `table`. With a NULL `tail` the table must be empty; otherwise its tail is replaced. */
void ort_regions_write(ort_scope *scope, const ort_region_list *list, const ort_region_tail *tail, ort_dataset *grid,
                       ort_dataset *table);
/* Whether an existing table has the number of columns and the leaf size that writing `list` would give it. */
bool ort_regions_fit(ort_scope *scope, const ort_region_list *list, ort_dataset *grid, const ort_dataset *table);
/* Reads into `list` the table's regions from the start of the leaf that holds row `kept_rows`, in order. */
ort_region_tail ort_regions_read_tail(ort_scope *scope, ort_dataset *table, int d, uint64_t kept_rows,
                                      const ort_query_options *options, ort_region_list *list);

/* Reads into `list` the regions that satisfy `condition`, and returns the scan's statistics. The condition is an
 * expression in `cells`, `certainty_high`, and `start0`, `steps0` and so on for each dimension. */
ort_scan ort_regions_read(ort_scope *scope, ort_dataset *table, const char *condition, const ort_query_options *options,
                          ort_region_list *list);

/* Call when `list` holds all the regions, found afresh. Finds how many of the table's first rows are unchanged, and
 * leaves in `list` only what ort_regions_write must write after them. */
ort_region_tail ort_regions_keep_same(ort_scope *scope, ort_dataset *table, int d, const ort_query_options *options,
                                      ort_region_list *list);
