#include "base/calendar.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DAY = 86400, FIRST_GREGORIAN_DAY = -141427 /* 1582-10-15 */, JULIAN_LAG = 13 /* days, in 1970 */ };

const char *ort_calendar_name(ort_calendar calendar) {
    static const char *const names[ORTHANT_CALENDAR_COUNT] = {
        "standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"};
    return names[calendar];
}

static int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }

/* days_before_year and year_length do not take the standard calendar: callers pick Julian or Gregorian first. */
static int64_t days_before_year(ort_calendar calendar, int64_t year) {
    int64_t years = year - 1970, fourths = floor_divide(year - 1, 4) - 492;
    switch (calendar) {
    case ORTHANT_360_DAY: return 360 * years;
    case ORTHANT_NO_LEAP: return 365 * years;
    case ORTHANT_ALL_LEAP: return 366 * years;
    case ORTHANT_JULIAN: return 365 * years + fourths;
    default: return 365 * years + fourths - floor_divide(year - 1, 100) + floor_divide(year - 1, 400) + 15;
    }
}

/* `month` may be 13. */
static int64_t days_before_month(int64_t year_length, int64_t month) {
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    return year_length == 360 ? 30 * (month - 1) : before[month - 1] + (month > 2 && year_length == 366);
}

static int64_t year_length(ort_calendar calendar, int64_t year) {
    return days_before_year(calendar, year + 1) - days_before_year(calendar, year);
}

ort_date ort_date_of(ort_calendar calendar, double moment) {
    if (!(fabs(moment) < ORTHANT_FURTHEST_MOMENT)) return (ort_date){0};
    int64_t seconds = (int64_t)floor(moment), day = floor_divide(seconds, DAY);
    seconds -= day * DAY;
    bool mixed = calendar == ORTHANT_STANDARD;
    if (mixed) calendar = day < FIRST_GREGORIAN_DAY ? ORTHANT_JULIAN : ORTHANT_PROLEPTIC_GREGORIAN;
    if (mixed && calendar == ORTHANT_JULIAN) day -= JULIAN_LAG;
    int64_t year = 1970 + floor_divide(400 * day, days_before_year(calendar, 2370));
    while (days_before_year(calendar, year) > day) year--;
    while (days_before_year(calendar, year + 1) <= day) year++;
    day -= days_before_year(calendar, year);
    int64_t length = year_length(calendar, year), month = day / 31 + 1;
    while (days_before_month(length, month + 1) <= day) month++;
    int64_t skipped = mixed && year == 1582 && calendar != ORTHANT_JULIAN ? 10 : 0;
    return (ort_date){{year, month, day - days_before_month(length, month) + 1, seconds / 3600, seconds / 60 % 60,
                       seconds % 60, day + 1 - skipped}};
}

double ort_moment_of(ort_calendar calendar, const ort_date *date) {
    const int64_t *part = date->parts, year = part[ORTHANT_YEAR], month = part[ORTHANT_MONTH];
    const int64_t least[] = {-1000000000, 1, 1, 0, 0, 0}, most[] = {1000000000, 12, 31, 23, 59, 59};
    for (size_t i = 0; i < ORTHANT_COUNT(most); i++)
        if (part[i] < least[i] || part[i] > most[i]) return NAN;
    if (calendar == ORTHANT_STANDARD) {
        const double change = (double)FIRST_GREGORIAN_DAY * DAY;
        double gregorian = ort_moment_of(ORTHANT_PROLEPTIC_GREGORIAN, date);
        if (gregorian >= change) return gregorian;
        double julian = ort_moment_of(ORTHANT_JULIAN, date) + JULIAN_LAG * DAY;
        return julian < change ? julian : NAN;
    }
    int64_t length = year_length(calendar, year), day = days_before_month(length, month) + part[ORTHANT_DAY] - 1;
    if (day >= days_before_month(length, month + 1)) return NAN;
    return (double)((days_before_year(calendar, year) + day) * DAY + part[ORTHANT_HOUR] * 3600 +
                    part[ORTHANT_MINUTE] * 60 + part[ORTHANT_SECOND]);
}

/* Months count from January of year 0. */
static double month_start(ort_calendar calendar, int64_t months) {
    int64_t year = floor_divide(months, 12);
    return ort_moment_of(calendar, &(ort_date){{year, months - 12 * year + 1, 1}});
}

static int64_t months_of(const ort_date *date) {
    return 12 * date->parts[ORTHANT_YEAR] + date->parts[ORTHANT_MONTH] - 1;
}

bool ort_period_of(ort_calendar calendar, const ort_date *date, size_t count, double *start, double *end) {
    static const int seconds[] = {[ORTHANT_DAY] = DAY, 3600, 60, 1};
    ort_date first = {{0, 1, 1}};
    memcpy(first.parts, date->parts, count * sizeof *first.parts);
    if (isnan(*start = ort_moment_of(calendar, &first))) return false;
    *end = count > ORTHANT_DAY ? *start + seconds[count - 1]
                               : month_start(calendar, months_of(&first) + (count == 1 ? 12 : 1));
    return true;
}

size_t ort_parse_date(const char *text, ort_date *out) {
    static const char *const separators[] = {"-", "-", "T ", ":", ":", ""};
    for (size_t count = 0;; text++) {
        if (!isdigit((uint8_t)text[!count && *text == '-'])) return 0;
        char *end;
        out->parts[count] = strtoll(text, &end, 10);
        if (count ? end - text > 2 : end - text > 7) return 0;
        if (!*(text = end) || (count >= ORTHANT_HOUR && strcmp(text, "Z") == 0)) return count + 1;
        if (!strchr(separators[count++], *text)) return 0;
    }
}

ort_short_text ort_format_moment(ort_calendar calendar, double moment) {
    ort_date date = ort_date_of(calendar, moment);
    const int64_t *p = date.parts;
    ort_short_text out = {"-"}, year = ort_format_int(llabs(p[0]));
    char *at = out.text + (p[0] < 0);
    at = stpcpy(mempcpy(at, "000", 4 - ORTHANT_MIN(strlen(year.text), (size_t)4)), year.text);
    for (int part = ORTHANT_MONTH; part <= ORTHANT_SECOND; part++) {
        *at++ = "--T::"[part - ORTHANT_MONTH];
        *at++ = (char)('0' + p[part] / 10);
        *at++ = (char)('0' + p[part] % 10);
    }
    return out;
}

/* Returns the clock's origin moved by whole months. 31 January plus one month is the last day of February. */
static double months_later(const ort_clock *clock, int64_t months) {
    ort_date origin = ort_date_of(clock->calendar, clock->origin);
    double offset = clock->origin - month_start(clock->calendar, months_of(&origin));
    double start = month_start(clock->calendar, months_of(&origin) + months),
           length = month_start(clock->calendar, months_of(&origin) + months + 1) - start;
    return start + (offset < length ? offset : length - DAY + fmod(offset, DAY));
}

double ort_clock_decode(const ort_clock *clock, double number) {
    double months = number * clock->months, whole = floor(months), start = clock->origin,
           elapsed = number * clock->seconds;
    if (!(fabs(months) < 1e9)) return NAN;
    if (clock->months) {
        start = months_later(clock, (int64_t)whole);
        elapsed = (months - whole) * (months_later(clock, (int64_t)whole + 1) - start);
    }
    /* A number of days that is one rounding short of midnight still means midnight. */
    double seconds = rint(elapsed), rest = elapsed - seconds;
    double moment = start + seconds + (fabs(rest) <= 0x1p-51 * fabs(elapsed) ? 0 : rint(rest * 1e6) / 1e6);
    return fabs(moment) < ORTHANT_FURTHEST_MOMENT ? moment : NAN;
}

double ort_clock_encode(const ort_clock *clock, double moment) {
    if (!clock->months || isnan(moment)) return (moment - clock->origin) / clock->seconds;
    ort_date date = ort_date_of(clock->calendar, moment), origin = ort_date_of(clock->calendar, clock->origin);
    int64_t whole = months_of(&date) - months_of(&origin);
    whole -= months_later(clock, whole) > moment;
    double start = months_later(clock, whole);
    return ((double)whole + (moment - start) / (months_later(clock, whole + 1) - start)) / clock->months;
}
