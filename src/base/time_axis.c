#include "base/time_axis.h"

#include <stdlib.h>

/* Stamps that were stored as float32, or as fractions of a day, are off by up to this share of a step. */
#define ROUNDING 1e-3

bool ort_is_stamped_at_end(const double *stamps, const double *bounds, size_t count) {
    bool has_width = false;
    for (size_t i = 0; i < count; i++) {
        if (isnan(stamps[i])) continue;
        double width = fabs(bounds[2 * i + 1] - bounds[2 * i]), end = fmax(bounds[2 * i], bounds[2 * i + 1]);
        if (!(fabs(stamps[i] - end) <= width * ROUNDING)) return false;
        has_width |= width > 0;
    }
    return has_width;
}

static int by_size(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

double ort_median_step(const double *stamps, size_t count, double *room) {
    size_t steps = 0;
    bool is_even = true;
    for (size_t i = 1; i < count; i++)
        if ((room[steps] = fabs(stamps[i] - stamps[i - 1])) > 0) is_even &= room[steps++] == room[0];
    if (!steps) return NAN;
    if (!is_even) qsort(room, steps, sizeof *room, by_size);
    return (room[(steps - 1) / 2] + room[steps / 2]) / 2;
}

static int64_t month_number(const ort_date *date) {
    return 12 * date->parts[ORTHANT_YEAR] + date->parts[ORTHANT_MONTH] - 1;
}

/* Where in its month each stamp lies, and how many months the closest two are apart. */
typedef struct monthly_pattern {
    int64_t months, first_day, last_day;
} monthly_pattern;

static bool find_monthly_pattern(ort_calendar calendar, const double *stamps, size_t count, monthly_pattern *out) {
    enum { MONTH_LENGTH_SPREAD = 3 };
    *out = (monthly_pattern){INT64_MAX, 31, 1};
    int64_t previous = 0;
    bool is_even = count > 3;
    for (size_t i = 0; i < count; i++) {
        if (!(fabs(stamps[i]) < ORTHANT_FURTHEST_MOMENT)) return false;
        ort_date date = ort_date_of(calendar, stamps[i]);
        out->first_day = ORTHANT_MIN(out->first_day, date.parts[ORTHANT_DAY]);
        out->last_day = ORTHANT_MAX(out->last_day, date.parts[ORTHANT_DAY]);
        if (i) out->months = ORTHANT_MIN(out->months, llabs(month_number(&date) - previous));
        if (i) is_even &= stamps[i] - stamps[i - 1] == stamps[1] - stamps[0];
        previous = month_number(&date);
    }
    /* Steps of exactly 30 days also fall in one month each for a while, but drift through them. */
    bool max_errors = is_even && out->first_day != out->last_day && out->months == 1;
    return (out->months == 1 || out->months == 3 || out->months == 12) && !max_errors &&
           out->last_day - out->first_day <= MONTH_LENGTH_SPREAD;
}

/* Returns how many months before its stamp a period starts. A stamp lies on the period's first day, on its last, or in
 * its middle. A yearly stamp near 1 July, or inside any month, stands for the calendar year. */
static int64_t months_before_stamp(const monthly_pattern *pattern, int64_t month) {
    bool at_start = pattern->last_day == 1, at_end = pattern->first_day >= 28;
    if (pattern->months == 12 && !(at_start && month != 7) && !(at_end && month != 6)) return month - 1;
    return at_start ? 0 : at_end ? pattern->months - 1 : pattern->months / 2;
}

static bool infer_calendar_bounds(ort_calendar calendar, const double *stamps, size_t count, double *bounds) {
    monthly_pattern pattern;
    if (!find_monthly_pattern(calendar, stamps, count, &pattern)) return false;
    for (size_t i = 0; i < count; i++) {
        ort_date date = ort_date_of(calendar, stamps[i]);
        int64_t first = month_number(&date) - months_before_stamp(&pattern, date.parts[ORTHANT_MONTH]);
        bounds[2 * i] = ort_start_of_month(calendar, first);
        bounds[2 * i + 1] = ort_start_of_month(calendar, first + pattern.months);
    }
    return true;
}

static bool infer_bounds_beside_gaps(const double *stamps, size_t count, double *bounds) {
    double step = ort_median_step(stamps, count, bounds);
    bool has_gap = false;
    for (size_t i = 1; i < count; i++) {
        if (ort_is_gap(stamps[i - 1], stamps[i], step)) has_gap = true;
        else if (!(fabs(fabs(stamps[i] - stamps[i - 1]) - step) <= step * ROUNDING)) return false;
    }
    for (size_t i = 0; i < count; i++) {
        bounds[2 * i] = stamps[i] - step / 2;
        bounds[2 * i + 1] = stamps[i] + step / 2;
    }
    return has_gap;
}

bool ort_infer_time_bounds(ort_calendar calendar, const double *stamps, size_t count, double *bounds) {
    return infer_calendar_bounds(calendar, stamps, count, bounds) || infer_bounds_beside_gaps(stamps, count, bounds);
}

double ort_start_of_month(ort_calendar calendar, int64_t months) {
    int64_t month = (months % 12 + 12) % 12;
    return ort_moment_of(calendar, &(ort_date){{(months - month) / 12, month + 1, 1}});
}
