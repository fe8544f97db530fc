/* touch.h: estimates how much of a candidate layout a query would read, without storing any data in it. */
#pragma once

#include "reorganize/demand.h"
#include "tree/order.h"

/* Set `scope` and `samples`, and leave the rest zero. */
typedef struct ort_toucher {
    ort_scope *scope;
    size_t samples; /* nodes to try at each level: more are slower, and more exact */
    const ort_demand *demand;
    const ort_layout *layout;
    ort_buffer *blocks[ORTHANT_MAX_DIMENSIONS], *codes, *spare;
    struct ort_touch {
        bool is_known;
        double nodes, cells;
        double children; /* the entries that their pages have */
        double runs;     /* of leaves that follow one another in the order of their codes */
        uint64_t codes[4];
        size_t code_count; /* `codes` holds a sample of the nodes that are read */
    } levels[ORTHANT_MAX_LEVELS + 1];
} ort_toucher;

/* Starts an estimate. The demand and the layout are borrowed until the next start. */
void ort_touch_start(ort_toucher *self, const ort_demand *demand, const ort_layout *layout);
/* The nodes of a level that are read. */
const struct ort_touch *ort_touch_level(ort_toucher *self, unsigned level);
/* How many runs of adjacent leaves are read, if the leaves under each node of `slab_level` are stored in `order`. */
double ort_touch_runs(ort_toucher *self, ort_order order, unsigned slab_level);

/* How many blocks of `length` steps along a dimension hold one that is wanted. */
uint64_t ort_wanted_blocks(const ort_demand *demand, unsigned dimension, uint64_t length);
