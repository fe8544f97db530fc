/* table.h: regions as an event table, a row for each. The rows lie along a Hilbert curve in small leaves, so the tree
 * of the table's abstracts is a packed R-tree. Each append's lie along a curve of their own. docs/guides/find.md lists
 * the columns. All belongs to the scope. */
#pragma once

#include "base/scope.h"
#include "options/query.h"
#include "result/result.h"

/* Along a longitude, `start + steps` may pass the end: the region goes on across the seam. */
typedef struct ort_kept_region {
    uint64_t cells, sure_cells;
    double certainty_low, certainty_high; /* equal, unless the cells are lossy */
    uint64_t start[ORTHANT_MAX_DIMENSIONS], steps[ORTHANT_MAX_DIMENSIONS];
} ort_kept_region;

typedef struct ort_region_list {
    const ort_loop_space *space; /* with its coordinates */
    bool is_lossy;
    ort_buffer *regions; /* ort_kept_region */
    const char *lossy;   /* as in ort_program, for the attribute of the columns */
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

/* Whether it has cells in step `end - 1` along `d`, which is the last. */
static inline bool ort_region_reaches(const ort_kept_region *region, int d, uint64_t end) {
    return region->start[d] + region->steps[d] >= end;
}

/* The coordinate at one end of the region, as the bounds of regions() give it. */
ort_scalar ort_region_bound(const ort_loop_space *space, const ort_kept_region *region, unsigned d, bool upper);
/* The variable that is the dimension's coordinate, or NULL. */
const ort_column *ort_scope_coordinate(ort_scope *scope, ort_dataset *grid, const ort_loop_dimension *dimension);

/* After an append to the grid, a table keeps its first rows. The regions that the append has finished come next, and
 * last those that can still grow. */
typedef struct ort_region_tail {
    int d;              /* the growing dimension */
    uint64_t first_row; /* of the leaf from which the list takes over */
    uint64_t kept_rows; /* the list starts with those from `first_row` on */
} ort_region_tail;

/* Commits them to `table`, which is empty unless there is a `tail`. */
void ort_regions_write(ort_scope *scope, const ort_region_list *list, const ort_region_tail *tail, ort_dataset *grid,
                       ort_dataset *table);
/* Whether the table has the columns that the list would get. */
bool ort_regions_fit(ort_scope *scope, const ort_region_list *list, ort_dataset *grid, const ort_dataset *table);
/* Adds the regions from the leaf that holds row `kept_rows` on, in the table's order. */
ort_region_tail ort_regions_read_tail(ort_scope *scope, ort_dataset *table, int d, uint64_t kept_rows,
                                      const ort_query_options *options, ort_region_list *list);

/* Adds those for which `condition` holds: an expression in `cells`, `certainty_high`, and `start0`, `steps0` and so on
 * for each dimension. Gives the scan. */
ort_scan ort_regions_read(ort_scope *scope, ort_dataset *table, const char *condition, const ort_query_options *options,
                          ort_region_list *list);

/* For a list of all the regions, found anew. The table keeps as many of its first rows as are among them, and the list
 * is left with what ort_regions_write then needs. */
ort_region_tail ort_regions_keep_same(ort_scope *scope, ort_dataset *table, int d, const ort_query_options *options,
                                      ort_region_list *list);
