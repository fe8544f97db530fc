/* calendar.h: date arithmetic in the calendars of the CF conventions. A "moment" is a time in seconds since 1970-01-01
 * of its own calendar, rounded to the microsecond. There is a year 0, as in ISO 8601. */
#pragma once

#include "base/format.h"

/* The supported calendars. Their numbers are stored in datasets, so they must not change. */
typedef enum ort_calendar {
    ORTHANT_STANDARD, /* Julian until 1582-10-04, then Gregorian from 1582-10-15 */
    ORTHANT_PROLEPTIC_GREGORIAN,
    ORTHANT_JULIAN,
    ORTHANT_NO_LEAP,
    ORTHANT_ALL_LEAP,
    ORTHANT_360_DAY,
    ORTHANT_CALENDAR_COUNT,
} ort_calendar;

typedef enum ort_date_part {
    ORTHANT_YEAR,
    ORTHANT_MONTH,
    ORTHANT_DAY,
    ORTHANT_HOUR,
    ORTHANT_MINUTE,
    ORTHANT_SECOND,
    ORTHANT_DAY_OF_YEAR
} ort_date_part;

typedef struct ort_date {
    int64_t parts[ORTHANT_DAY_OF_YEAR + 1];
} ort_date;

/* The units of a time coordinate, such as "days since 1850-01-01". */
typedef struct ort_clock {
    ort_calendar calendar;
    uint32_t months; /* months per unit, for "months since" and "years since"; otherwise 0 */
    double seconds;  /* seconds per unit, if `months` is 0 */
    double origin;   /* the date after "since", in seconds since 1970 */
} ort_clock;

/* Times more than this many seconds from 1970 are treated as NaN. */
#define ORTHANT_FURTHEST_MOMENT 1e17

const char *ort_calendar_name(ort_calendar calendar);

/* Converts seconds since 1970 to a date. Every part is 0 if `moment` is NaN. */
ort_date ort_date_of(ort_calendar calendar, double moment);
/* Converts a date to seconds since 1970, ignoring its day of the year. NaN if the calendar has no such date. */
double ort_moment_of(ort_calendar calendar, const ort_date *date);

/* Finds the period [*start, *end) that the first `count` parts of `date` name (2: a month). False if there is none. */
bool ort_period_of(ort_calendar calendar, const ort_date *date, size_t count, double *start, double *end);
/* Parses a date such as "2001" or "2001-06-30T12:00". Returns the number of parts read, or 0 if it is malformed. */
size_t ort_parse_date(const char *text, ort_date *out);
/* Formats seconds since 1970 as "2001-06-30T12:00:00". */
ort_short_text ort_format_moment(ort_calendar calendar, double moment);

double ort_clock_decode(const ort_clock *clock, double number); /* from the clock's units to seconds since 1970 */
double ort_clock_encode(const ort_clock *clock, double moment);
