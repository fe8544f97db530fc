/* layout.h: the geometry of the tree over a grid's cells. An event table is the one-dimensional case.
 *
 * An array is cut into equal leaves. A leaf's location code interleaves the bits of its position in the grid of leaves:
 * bit i of the code is the next bit along dimension splits[i]. All higher bits belong to the growing dimension, so
 * appending along it changes no code. A node at `level` holds leaves whose codes differ only in `level` low bits. */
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
    uint64_t cells, leaves; /* the numbers of cells and leaves; 0 for a node wholly outside the array */
} ort_box;

/* Makes a layout in Morton order: the code's bits cycle through the dimensions, last first. The first one grows. */
ort_layout ort_layout_make(unsigned dimensions, const uint64_t *extent, const uint64_t *leaf_shape);

uint64_t ort_layout_leaves_along(const ort_layout *layout, unsigned dimension);
/* Returns how many times the tree halves `dimension` between its root and a leaf. */
unsigned ort_layout_bits_along(const ort_layout *layout, unsigned dimension);

/* Returns the level of the root: the smallest node that holds every leaf. */
unsigned ort_layout_levels(const ort_layout *layout);
/* Returns the box of cells under the node at `level` whose first leaf has the location code `code`. */
ort_box ort_layout_box(const ort_layout *layout, unsigned level, uint64_t code);
ort_box ort_layout_whole(const ort_layout *layout);
/* Whether an append would add cells to the node. */
bool ort_layout_can_grow(const ort_layout *layout, unsigned level, uint64_t code);
/* Returns the location code of the leaf at `position`, which counts leaves along each dimension. */
uint64_t ort_layout_code(const ort_layout *layout, const uint64_t *position);

void ort_layout_write(const ort_layout *layout, ort_buffer *out);
ort_layout ort_layout_read(ort_cursor *cursor);
