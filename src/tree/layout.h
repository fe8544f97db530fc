/* layout.h: the geometry of the ATree. An event table is the case of one dimension.
 *
 * An array is cut into leaves of one shape. A leaf's location code interleaves the bits of its position
 * in the grid of leaves: bit i of the code is the next bit along dimension splits[i]. Above the listed
 * splits every bit belongs to the growing dimension, so growth along it moves no leaf. A node at `level` is the
 * leaves whose codes agree but for the lowest `level` bits. */
#pragma once

#include "base/buffer.h"

enum { ORTHANT_MAX_DIMENSIONS = 8, ORTHANT_MAX_LEVELS = 60 };

typedef struct ort_layout {
    unsigned dimensions, split_count, growing;
    uint64_t extent[ORTHANT_MAX_DIMENSIONS], leaf_shape[ORTHANT_MAX_DIMENSIONS];
    uint8_t splits[ORTHANT_MAX_LEVELS];
} ort_layout;

typedef struct ort_box {
    uint64_t start[ORTHANT_MAX_DIMENSIONS], size[ORTHANT_MAX_DIMENSIONS];
    uint64_t cells, leaves; /* 0 for a node that lies wholly in the padding */
} ort_box;

/* Halves the dimensions in turn, the last first, until those after the first are covered: Morton order. */
ort_layout ort_layout_make(unsigned dimensions, const uint64_t *extent, const uint64_t *leaf_shape);

uint64_t ort_layout_leaves_along(const ort_layout *layout, unsigned dimension);
/* How many times a dimension is halved on the way to a leaf. */
unsigned ort_layout_bits_along(const ort_layout *layout, unsigned dimension);

/* The level of the smallest node that holds every leaf. */
unsigned ort_layout_levels(const ort_layout *layout);
/* `code` is that of the node's first leaf. */
ort_box ort_layout_box(const ort_layout *layout, unsigned level, uint64_t code);
ort_box ort_layout_whole(const ort_layout *layout);
/* Whether an append would add cells to the node. */
bool ort_layout_can_grow(const ort_layout *layout, unsigned level, uint64_t code);
/* Of the leaf at `position` in the grid of leaves. */
uint64_t ort_layout_code(const ort_layout *layout, const uint64_t *position);

void ort_layout_write(const ort_layout *layout, ort_buffer *out);
ort_layout ort_layout_read(ort_cursor *cursor);
