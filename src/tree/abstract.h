/* abstract.h: statistics of one column under one tree node, so that queries can skip it. A zeroed struct is empty. */
#pragma once

#include "base/types.h"

typedef struct ort_abstract {
    uint64_t rows;   /* rows that have a chunk; the column is absent from the node's other rows */
    uint64_t values; /* all values, including NaN, null and absent ones */
    uint64_t bytes;  /* stored size of the chunks */
    uint64_t nans, nulls, absent, oversize;
    /* The members below cover only values that are present and not NaN. Strings count as their hashes. */
    bool floats; /* whether min and max are floats, which may be rounded outward, or else ints */
    ort_scalar min, max;
    double sum;
    double error; /* lossy floats: the most that a stored value (which the rest describe) differs from its original */
} ort_abstract;

static inline uint64_t ort_abstract_known(const ort_abstract *a) { return a->values - a->nans - a->nulls - a->absent; }

/* Whether any of a node's `rows` has a value that a query cannot read: null, absent, or a uint64 too large for int. */
static inline bool ort_abstract_has_gaps(const ort_abstract *a, uint64_t rows) {
    return a->rows < rows || a->nulls || a->absent || a->oversize;
}

ort_abstract ort_abstract_of(const ort_values *values);
void ort_abstract_merge(ort_abstract *into, const ort_abstract *other);
/* Converts the abstract's min and max from ints to floats, unless they are floats already. */
void ort_abstract_to_floats(ort_abstract *abstract);

void ort_abstract_write(const ort_abstract *abstract, ort_buffer *out);
ort_abstract ort_abstract_read(ort_cursor *cursor);
