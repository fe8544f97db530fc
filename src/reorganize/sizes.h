/* sizes.h: how the stored size of a variable changes with the shape of its leaves, found by encoding a few. */
#pragma once

#include "reorganize/arrangement.h"

/* The approximate bytes that a chunk takes besides its values. */
enum { ORTHANT_CHUNK_OVERHEAD = 24 };

typedef struct ort_sizes ort_sizes;

/* The result belongs to the scope. */
ort_sizes *ort_sizes_open(ort_scope *scope, ort_dataset *grid);
/* The factor by which the chunks of the variable at `position` grow. */
double ort_sizes_growth(ort_sizes *sizes, size_t position, const ort_layout *layout);
