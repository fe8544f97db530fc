/* units.h: whether two spellings are one unit. UDUNITS-2 decides, and is loaded only when the spellings differ.
 * Threads may call these. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* "m/s" and "m s-1" are the same, and "GeV" and "MeV" are not. Units that UDUNITS-2 does not know are the same if they
 * differ only in punctuation. An empty text is the same only as another. */
ORTHANT_MUST_USE ort_status ort_units_same(const char *a, const char *b, bool *same, ort_error *err);

/* Whether both measure one quantity on different scales, as "m" and "km" do. This suits coordinates, whose units are
 * often loose words that prove nothing by differing. */
ORTHANT_MUST_USE ort_status ort_units_differ_in_scale(const char *a, const char *b, bool *differ, ort_error *err);
