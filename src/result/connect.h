/* connect.h: which stretches of cells touch, and what the connected sets come to. */
#pragma once

#include "plan/loop.h"

/* Cells that follow one another along the last dimension, with no gap in time between them. */
typedef struct ort_stretch {
    uint64_t position, length; /* of the first, in C order */
    double min, max, sum;
} ort_stretch;

typedef struct ort_region {
    uint64_t cells; /* 0 for one that has joined another */
    double min, max, sum;
    /* Indices. Across the seam of a longitude, `low` is the western edge and so the larger. */
    uint64_t low[ORTHANT_MAX_DIMENSIONS], high[ORTHANT_MAX_DIMENSIONS];
} ort_region;

/* `stretches` are in order and do not overlap. `parents` is working memory for each of them. The regions are added to
 * `out` in the order of their first cells. */
void ort_connect(const ort_loop_space *space, const ort_stretch *stretches, size_t count, size_t *parents,
                 ort_buffer *out, ort_trap *trap);
