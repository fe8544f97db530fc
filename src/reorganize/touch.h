/* touch.h: how much of a layout a demand reads, whether or not any data lies that way. */
#pragma once

#include "reorganize/demand.h"
#include "tree/order.h"

/* Set the first two and leave the rest zero. */
typedef struct ort_toucher {
    ort_scope *scope;
    size_t samples; /* nodes to try at each level: more are slower, and surer */
    const ort_demand *demand;
    const ort_layout *layout;
    ort_buffer *blocks[ORTHANT_MAX_DIMENSIONS], *codes, *spare;
    struct ort_touch {
        bool is_known;
        double nodes, cells;
        double children; /* the entries that their pages have */
        double runs;     /* of leaves that follow one another in the order of their codes */
        uint64_t codes[4];
        size_t code_count; /* of some that are read */
    } levels[ORTHANT_MAX_LEVELS + 1];
} ort_toucher;

/* Both are borrowed until the next call. */
void ort_touch_start(ort_toucher *self, const ort_demand *demand, const ort_layout *layout);
/* The nodes of a level that are read. */
const struct ort_touch *ort_touch_level(ort_toucher *self, unsigned level);
/* Runs of leaves, if each node of `slab_level` is stored in that order. */
double ort_touch_runs(ort_toucher *self, ort_order order, unsigned slab_level);

/* How many blocks of `length` steps along a dimension hold one that is wanted. */
uint64_t ort_wanted_blocks(const ort_demand *demand, unsigned dimension, uint64_t length);
