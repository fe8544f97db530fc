/* time_axis.h: what the stamps of a time axis say about its steps. Stamps and bounds are moments, and `bounds` has two
 * for each stamp. */
#pragma once

#include <math.h>

#include "base/calendar.h"

/* Whether every stamp lies on the upper edge of its bounds, as in CESM's monthly means. A step is then dated by the
 * middle of its bounds. */
bool ort_is_stamped_at_end(const double *stamps, const double *bounds, size_t count);
static inline double ort_middle_of_step(const double *bounds, size_t step) {
    return (bounds[2 * step] + bounds[2 * step + 1]) / 2;
}

/* The median distance between neighbours that differ; NaN if none do. `room` is for `count` numbers. */
double ort_median_step(const double *stamps, size_t count, double *room);
static inline bool ort_is_gap(double from, double to, double median_step) {
    return fabs(to - from) > 1.5 * median_step;
}

/* For an axis without bounds. These are the months, seasons or years of stamps that are those periods apart, or else
 * equal cells about stamps that are evenly spaced but for gaps. False for any other axis. */
bool ort_infer_time_bounds(ort_calendar calendar, const double *stamps, size_t count, double *bounds);

/* `months` counts from January of year 0. */
double ort_start_of_month(ort_calendar calendar, int64_t months);
