#include "abstracts/regions/steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/coordinates.h"

static double number_at(const ort_loop_dimension *dimension, uint64_t step) {
    if (!dimension->values) return (double)step;
    return dimension->type == ORTHANT_FLOAT ? dimension->dates[step].f : (double)dimension->dates[step].i;
}

/* A date stands for all of the period that it names. */
static double time_edge(ort_scope *scope, const ort_loop_dimension *dimension, const char *text, bool upper) {
    ort_calendar calendar = dimension->clock->calendar;
    ort_date date;
    size_t parts = ort_parse_date(text, &date);
    double start, end;
    if (!parts)
        ort_raise(scope, ORTHANT_INVALID,
                  "'%s' is a time, and '%s' is no date such as 2001, 2001-06 or 2001-06-30T12:00", dimension->name,
                  text);
    if (!ort_period_of(calendar, &date, parts, &start, &end))
        ort_raise(scope, ORTHANT_INVALID, "there is no '%s' in the %s calendar", text, ort_calendar_name(calendar));
    return upper ? nextafter(end, -INFINITY) : start;
}

static double edge_of(ort_scope *scope, const ort_loop_dimension *dimension, const char *text, bool upper) {
    if (!*text) return upper ? INFINITY : -INFINITY;
    if (dimension->clock) return time_edge(scope, dimension, text, upper);
    char *end;
    double number = strtod(text, &end);
    if (*end || !isfinite(number))
        ort_raise(scope, ORTHANT_INVALID, "'%s' holds numbers, and '%s' is none; a range is LOW..HIGH", dimension->name,
                  text);
    return number;
}

static double distance(double a, double b, bool is_longitude) {
    return is_longitude ? fmin(ort_within_circle(a - b), ort_within_circle(b - a)) : fabs(a - b);
}

/* As near() has it: NaN if the target is more than a cell outside. */
static double nearest_value(const ort_loop_dimension *dimension, uint64_t steps, double target, bool is_longitude) {
    double nearest = NAN, least = INFINITY, widest = steps > 1 ? 0 : INFINITY;
    for (uint64_t step = 0; step < steps; step++) {
        double value = number_at(dimension, step), away = distance(value, target, is_longitude);
        if (step) widest = fmax(widest, distance(value, number_at(dimension, step - 1), is_longitude));
        if (away < least || (away == least && value < nearest)) least = away, nearest = value;
    }
    return least <= widest ? nearest : NAN;
}

/* A float32 step meets the edge that rounds to it. A longitude does so in either convention. */
static bool is_on_edge(const ort_loop_dimension *dimension, double value, double edge, bool is_longitude) {
    if (is_longitude) edge += 360 * rint((value - edge) / 360);
    return value == (dimension->is_float32 && !dimension->clock ? (float)edge : edge);
}

void ort_narrow_steps(ort_scope *scope, const ort_loop_dimension *dimension, bool is_longitude, const char *range,
                      uint8_t *wanted, uint64_t steps) {
    if (dimension->type == ORTHANT_STR) {
        for (uint64_t step = 0; step < steps; step++)
            wanted[step] &= strcmp(ort_string_text(dimension->values[step].s), range) == 0;
        return;
    }
    if (!*range) ort_raise(scope, ORTHANT_INVALID, "give '%s' a value, or a range LOW..HIGH", dimension->name);
    const char *dots = strstr(range, "..");
    double low =
        edge_of(scope, dimension, dots ? ort_scope_print(scope, "%.*s", (int)(dots - range), range) : range, false);
    double high = edge_of(scope, dimension, dots ? dots + 2 : range, true);
    if (!dots && !dimension->clock) low = high = nearest_value(dimension, steps, low, is_longitude);
    if (is_longitude && (isinf(low) || isinf(high)))
        ort_raise(scope, ORTHANT_INVALID, "'%s' is a longitude, so its range needs both ends: WEST..EAST",
                  dimension->name);
    if (!is_longitude && low > high)
        ort_raise(scope, ORTHANT_INVALID, "the range %s of '%s' runs backwards", range, dimension->name);
    double span = high - low >= 360 ? 360 : ort_within_circle(high - low);
    for (uint64_t step = 0; step < steps; step++) {
        double value = number_at(dimension, step);
        bool is_inside = is_longitude ? ort_within_circle(value - low) <= span : value >= low && value <= high;
        wanted[step] &= is_inside || is_on_edge(dimension, value, low, is_longitude) ||
                        is_on_edge(dimension, value, high, is_longitude);
    }
}
