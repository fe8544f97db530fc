/* bounds.h: estimates, and bounds that hold the exact answer, from a tally of the leaves that were read and the shares
 * of those that were not. */
#pragma once

#include <math.h>

#include "result/kinds.h"

typedef struct ort_between {
    double low, high;
} ort_between;

/* In place of a share's leaf: its entries have been read, and it is their stored error that leaves them in doubt. */
#define ORTHANT_NO_LEAF UINT64_MAX

/* What a leaf that has not been read may give one group of a count, total, mean, stats or hist. Weights and values are
 * those of the entries that count. A tally keeps these as its records. */
typedef struct ort_leaf_bounds {
    uint64_t group, leaf; /* the leaf's code */
    ort_between count, missing, weight, values[ORTHANT_MAX_AXES];
    /* Of the first value. The mean is weighted, and holds only if no weight is negative. */
    ort_between mean, min, max;
    double likely_mean;
    double importance; /* how much of what is too wide would go if the leaf were read */
} ort_leaf_bounds;

static inline ort_between ort_between_sum(ort_between a, ort_between b) {
    return (ort_between){a.low + b.low, a.high + b.high};
}
static inline ort_between ort_between_hull(ort_between a, ort_between b) {
    return (ort_between){fmin(a.low, b.low), fmax(a.high, b.high)};
}
/* No entries add nothing, however large each might be. */
ort_between ort_between_product(ort_between a, ort_between b);

/* Leaves the last five members to the caller. */
void ort_leaf_bounds_merge(ort_leaf_bounds *into, const ort_leaf_bounds *other);
void ort_tally_add_leaf_bounds(ort_tally *tally, const ort_leaf_bounds *leaf_bounds);
void ort_tally_merge_leaf_bounds(ort_tally *into, ort_tally *other, const uint32_t *renumbered);
/* Turns the finished fields into estimates, and adds NAME_low and NAME_high for each. It sets the shares' importance,
 * and gives how much of that must be read for every bound to come within `tolerance` of its estimate. */
double ort_bound_result(const ort_finishing *job, double tolerance);

/* The rest is shared by the kinds. */

typedef struct ort_estimate {
    ort_between bounds;
    double likely;
} ort_estimate;

typedef struct ort_bounding {
    const ort_finishing *job;
    size_t field_count; /* before those of the bounds */
    double tolerance, needed;
    size_t group; /* of the result */
    ort_leaf_bounds *all_bounds;
    size_t count;
} ort_bounding;

/* Writes one element of a field and of its bounds. Gives the part of their width that is too much, from 0 to 1. */
double ort_write_estimate(ort_bounding *self, const char *field, size_t element, ort_estimate estimate);
void ort_bound_summary(ort_bounding *self, const ort_moments *known);
void ort_bound_histogram(ort_bounding *self);
