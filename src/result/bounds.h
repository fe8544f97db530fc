/* bounds.h: computes an approximate query's estimates, with bounds that contain the exact answer. It combines the tally
 * of the leaves that were read with the leaf bounds of those that were not. */
#pragma once

#include <math.h>

#include "result/kinds.h"

typedef struct ort_between {
    double low, high;
} ort_between;

/* The `leaf` of bounds on entries that were read, but whose lossy error makes their contribution uncertain. */
#define ORTHANT_NO_LEAF UINT64_MAX

/* Bounds on what one unread leaf may add to one group of a count, total, mean, stats or hist. The weights and values
 * cover only the entries that count. A tally keeps these in its `records`. */
typedef struct ort_leaf_bounds {
    uint64_t group, leaf; /* the group's number, and the leaf's location code */
    ort_between count, missing, weight, values[ORTHANT_MAX_AXES];
    /* Bounds on the first value's statistics. The mean is weighted, and is valid only if no weight is negative. */
    ort_between mean, min, max;
    double likely_mean;
    double importance; /* how much reading the leaf would narrow the bounds that are too wide */
} ort_leaf_bounds;

static inline ort_between ort_between_sum(ort_between a, ort_between b) {
    return (ort_between){a.low + b.low, a.high + b.high};
}
static inline ort_between ort_between_hull(ort_between a, ort_between b) {
    return (ort_between){fmin(a.low, b.low), fmax(a.high, b.high)};
}
/* Multiplies two intervals. 0 times infinity is 0, since no entries add nothing, however large each might be. */
ort_between ort_between_product(ort_between a, ort_between b);

/* Merges the bounds on counts, weights and values. The caller sets `mean`, `min`, `max` and the members after them. */
void ort_leaf_bounds_merge(ort_leaf_bounds *into, const ort_leaf_bounds *other);
void ort_tally_add_leaf_bounds(ort_tally *tally, const ort_leaf_bounds *leaf_bounds);
void ort_tally_merge_leaf_bounds(ort_tally *into, ort_tally *other, const uint32_t *renumbered);
/* Turns the finished fields into estimates, and adds NAME_low and NAME_high for each. It sets each unread leaf's
 * `importance`, and returns the total importance to read for every bound to come within `tolerance` of its estimate. */
double ort_bound_result(const ort_finishing *job, double tolerance);

/* The declarations below are shared by the files that bound summaries and histograms. */

typedef struct ort_estimate {
    ort_between bounds;
    double likely;
} ort_estimate;

typedef struct ort_bounding {
    const ort_finishing *job;
    size_t field_count; /* how many fields the result has, without those of the bounds */
    double tolerance, needed;
    size_t group; /* the result's group that is being bounded */
    ort_leaf_bounds *all_bounds;
    size_t count;
} ort_bounding;

/* Writes one element of a field and its bounds. Returns the fraction of their width that exceeds the tolerance. */
double ort_write_estimate(ort_bounding *self, const char *field, size_t element, ort_estimate estimate);
void ort_bound_summary(ort_bounding *self, const ort_moments *known);
void ort_bound_histogram(ort_bounding *self);
