/* coordinates.h: element-wise operations on dates, and searches of the coordinate values along a grid's axis. */
#pragma once

#include "base/calendar.h"

typedef enum ort_search_mode {
    ORTHANT_SEARCH_NEAREST, /* the nearest value, if it is within `tolerance` */
    ORTHANT_SEARCH_BELOW,   /* BELOW and ABOVE: the values either side (or the match), if at most `tolerance` apart */
    ORTHANT_SEARCH_ABOVE,
    ORTHANT_SEARCH_RANK, /* the number of axis values less than x */
} ort_search_mode;

typedef struct ort_step {
    double value; /* the coordinate's value; a longitude is reduced to [0, 360) */
    int64_t index;
} ort_step;

/* An axis and how to search it. The operations SEARCH and SHARE take this as their constant last operand. */
typedef struct ort_axis_search {
    ort_search_mode mode;
    bool is_longitude;
    double tolerance;
    size_t count;
    const ort_step *steps; /* the axis's values, sorted, without NaN or repeats */
} ort_axis_search;

/* Searches the axis for each x as `axis->mode` says, and writes the index found, or -1. */
void ort_search_axis(size_t n, const double *x, const ort_axis_search *axis, int64_t *out);
/* Writes the interpolation weight of each x: from 0 at the axis value below it to 1 at the value above. */
void ort_share_between(size_t n, const double *x, const ort_axis_search *axis, double *out);
double ort_within_circle(double degrees); /* reduces an angle to [0, 360) */

/* Packs a calendar and a small `detail` into the `code` operand of DATE_PART, PERIOD and RECALENDAR. */
static inline int64_t ort_calendar_code(ort_calendar calendar, int detail) { return (int64_t)detail << 8 | calendar; }

static inline int64_t ort_date_part_of(double moment, int64_t code) {
    return ort_date_of((ort_calendar)(code & 255), moment).parts[code >> 8];
}
/* Returns the start or end of a period such as 200106 (June 2001) in seconds since 1970, or NaN if there is none.
 * `code` packs the calendar with a detail of twice the number of date parts, plus one to ask for the end. */
double ort_period_edge(int64_t digits, int64_t code);
/* Moves a time to the same date in another calendar, or gives NaN if it lacks that date. `code` packs the source
 * calendar with a detail of twice the target calendar, plus one to fall back on the last earlier day instead of NaN. */
double ort_recalendar(double moment, int64_t code);
