/* time_axis.h: infers the steps of a time axis from its time stamps. Stamps and bounds are seconds since 1970, and
 * `bounds` holds a start and an end for each stamp. */
#pragma once

#include <math.h>

#include "base/calendar.h"

/* Whether every stamp lies on the upper edge of its bounds, as in CESM's monthly means. A step is then dated by the
 * middle of its bounds. */
bool ort_is_stamped_at_end(const double *stamps, const double *bounds, size_t count);
static inline double ort_middle_of_step(const double *bounds, size_t step) {
    return (bounds[2 * step] + bounds[2 * step + 1]) / 2;
}

/* Returns the median non-zero distance between consecutive stamps, or NaN. `room` is scratch for `count` doubles. */
double ort_median_step(const double *stamps, size_t count, double *room);
static inline bool ort_is_gap(double from, double to, double median_step) {
    return fabs(to - from) > 1.5 * median_step;
}

/* Infers bounds for an axis without any. Monthly, seasonal or yearly stamps get those calendar periods, and evenly
 * spaced stamps with gaps get equal cells centred on them. Returns false for any other axis. */
bool ort_infer_time_bounds(ort_calendar calendar, const double *stamps, size_t count, double *bounds);

/* Returns the start of a month in seconds since 1970. `months` counts from January of year 0. */
double ort_start_of_month(ort_calendar calendar, int64_t months);
