/* ranges.h: the attributes that state a variable's range. They come from its first file, so later files, a subset or
 * --ignore-valid-range can make them false, and a reader then masks good values. */
#pragma once

#include <jansson.h>

#include "base/types.h"

typedef struct ort_value_range {
    double low, high; /* low > high if there is no value */
} ort_value_range;

bool ort_states_a_range(const json_t *attributes);

/* Widens `range` to the values that are present. `missing` has a byte for each, and may be NULL. */
void ort_range_cover(ort_value_range *range, const ort_values *values, const uint8_t *missing);

/* Removes those that the values contradict. `stored` is their range as a file holds them, and `unpacked` as they are
 * read. `wrap` is added to a negative limit, for a variable with _Unsigned; else it is 0. */
void ort_drop_false_ranges(json_t *attributes, ort_value_range stored, ort_value_range unpacked, double wrap);
