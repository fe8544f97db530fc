/* connect.h: finds the connected regions among a grid's selected cells, with the statistics of each region. */
#pragma once

#include "plan/loop.h"

/* A run of consecutive cells along the last dimension, with no gap in time between them. */
typedef struct ort_stretch {
    uint64_t position, length; /* the first cell's index in C order, and the number of cells */
    double min, max, sum;
} ort_stretch;

typedef struct ort_region {
    uint64_t cells; /* 0 if this region has been merged into another */
    double min, max, sum;
    /* The bounding box, as inclusive indices. If it wraps around in longitude, `low` is the western, larger index. */
    uint64_t low[ORTHANT_MAX_DIMENSIONS], high[ORTHANT_MAX_DIMENSIONS];
} ort_region;

/* Appends an ort_region to `out` for each connected set of `stretches`, in the order of their first cells. The
 * stretches must be sorted and must not overlap. `parents` is scratch for `count` items. */
void ort_connect(const ort_loop_space *space, const ort_stretch *stretches, size_t count, size_t *parents,
                 ort_buffer *out, ort_trap *trap);
