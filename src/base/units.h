/* units.h: compares physical units with UDUNITS-2, which is loaded only if two spellings differ. Thread-safe. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Tests whether two texts name the same unit, as "m/s" and "m s-1" do. Units unknown to UDUNITS-2 match if they differ
 * only in punctuation. An empty text matches only another empty text. */
ORTHANT_MUST_USE ort_status ort_units_same(const char *a, const char *b, bool *same, ort_error *err);

/* Tests whether two units measure one quantity on different scales, as "m" and "km" do. Use it for coordinates, whose
 * units are often informal words that may differ harmlessly. */
ORTHANT_MUST_USE ort_status ort_units_differ_in_scale(const char *a, const char *b, bool *differ, ort_error *err);
