#include "formats/in/cf/clock.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_spaces(const char *text) { return text + strspn(text, " \t\r\n"); }

/* Takes one of `words`, which have spaces between them, in any case and with the spaces around it. */
static bool take_word(const char **text, const char *words) {
    const char *start = skip_spaces(*text);
    size_t length = 0;
    while (isalnum((uint8_t)start[length]) || start[length] == '_') length++;
    for (const char *word = words; *word; word = skip_spaces(word + strcspn(word, " "))) {
        if (strcspn(word, " ") != length || strncasecmp(word, start, length) != 0) continue;
        *text = skip_spaces(start + length);
        return true;
    }
    return false;
}

static bool take(const char **text, char wanted) { return **text == wanted && ++*text; }

static bool take_digits(const char **text, size_t most, int64_t *out) {
    size_t count = 0;
    for (*out = 0; count < most && isdigit((uint8_t) * *text); count++) *out = 10 * *out + *(*text)++ - '0';
    return count > 0;
}

static bool parse_calendar(const char *text, ort_calendar *out) {
    static const char *const names[ORTHANT_CALENDAR_COUNT] = {
        "standard gregorian",        "proleptic_gregorian", "julian", "noleap no_leap 365_day 365_days",
        "all_leap 366_day 366_days", "360_day 360_days"};
    for (*out = 0; *out < ORTHANT_CALENDAR_COUNT; ++*out)
        if (!*skip_spaces(text) || take_word(&text, names[*out])) return !*skip_spaces(text);
    return false;
}

static bool take_unit(const char **text, ort_clock *out) {
    static const struct {
        const char *names;
        double seconds;
        uint32_t months;
    } units[] = {
        {"nanoseconds nanosecond nsec nsecs ns", 1e-9},
        {"microseconds microsecond microsec microsecs usec usecs us", 1e-6},
        {"milliseconds millisecond millisec millisecs msec msecs ms", 1e-3},
        {"seconds second sec secs s", 1},
        {"minutes minute min mins", 60},
        {"hours hour hr hrs h", 3600},
        {"days day d", 86400},
        {"weeks week", 7 * 86400},
        {"common_years common_year", 365 * 86400},
        {"months month mon mons", 0, 1},
        {"years year yr yrs", 0, 12},
    };
    for (size_t i = 0; i < ORTHANT_COUNT(units); i++) {
        out->seconds = units[i].seconds;
        out->months = units[i].months;
        if (take_word(text, units[i].names)) return true;
    }
    return false;
}

static size_t digits_at(const char *text) { return strspn(text, "0123456789"); }

/* "Jan" or "January". */
static bool take_month_name(const char **text, int64_t *month) {
    static const char *const names[] = {"january", "february", "march",     "april",   "may",      "june",
                                        "july",    "august",   "september", "october", "november", "december"};
    size_t length = 0;
    while (isalpha((uint8_t)(*text)[length])) length++;
    for (size_t i = 0; i < ORTHANT_COUNT(names) && length >= 3; i++) {
        if (strncasecmp(*text, names[i], length) != 0) continue;
        *month = (int64_t)i + 1;
        *text += length;
        return true;
    }
    return false;
}

static void skip_separators(const char **text) { *text += strspn(*text, "-/., "); }

/* A year of two digits at the end of a date has no century. */
static bool take_last_year(const char **text, int64_t *year) {
    skip_separators(text);
    return digits_at(*text) == 4 && take_digits(text, 4, year);
}

/* "30-JUN-2001", "2001-Jun-30" or "June 30, 2001". */
static bool take_named_day(const char **text, int64_t *part) {
    size_t length = digits_at(*text);
    if (length) take_digits(text, 4, &part[length == 4 ? ORTHANT_YEAR : ORTHANT_DAY]);
    skip_separators(text);
    if (length == 3 || !take_month_name(text, &part[ORTHANT_MONTH])) return false;
    skip_separators(text);
    if ((length == 4 || !length) && !take_digits(text, 2, &part[ORTHANT_DAY])) return false;
    return length == 4 || take_last_year(text, &part[ORTHANT_YEAR]);
}

/* "30-06-2001" or "06/30/2001", where only one order makes a date. */
static bool take_day_before_year(const char **text, int64_t *part) {
    int64_t first, second;
    if (!take_digits(text, 2, &first) || !**text || !strchr("-/.", *(*text)++) || !take_digits(text, 2, &second) ||
        !**text || !strchr("-/.", **text))
        return false;
    part[ORTHANT_MONTH] = ORTHANT_MIN(first, second);
    part[ORTHANT_DAY] = ORTHANT_MAX(first, second);
    return (first == second || part[ORTHANT_DAY] > 12) && take_last_year(text, &part[ORTHANT_YEAR]);
}

/* "2001-6-30", "2001/06/30", "20010630", or a first part of one. Only the digits of a time may follow "20010630". */
static bool take_year_first(const char **text, int64_t *part) {
    bool negative = take(text, '-');
    size_t length = digits_at(*text);
    char separator = length >= 4 && ((*text)[length] == '/' || (*text)[length] == '.') ? (*text)[length] : '-';
    bool compact = length > 4 && (*text)[length] != '-';
    if (compact ? length % 2 : length > 7) return false;
    if (!take_digits(text, compact ? 4 : 7, &part[ORTHANT_YEAR])) return false;
    if (negative) part[ORTHANT_YEAR] *= -1;
    int next = ORTHANT_MONTH;
    while (next <= ORTHANT_DAY && (compact ? digits_at(*text) > 0 : take(text, separator)))
        if (!take_digits(text, 2, &part[next++])) return false;
    if (separator == '.' && next <= ORTHANT_DAY) return false; /* "2000.5" may be half a year */
    return compact || !digits_at(*text);
}

static bool take_day(const char **text, ort_date *date) {
    static bool (*const forms[])(const char **, int64_t *) = {take_named_day, take_day_before_year, take_year_first};
    for (size_t i = 0; i < ORTHANT_COUNT(forms); i++) {
        const char *rest = *text;
        *date = (ort_date){{0, 1, 1}};
        if (!forms[i](&rest, date->parts)) continue;
        *text = rest;
        return true;
    }
    return false;
}

/* "T12:15:00.5", " 121500", or less. An hour alone may not be followed by digits, which could be minutes or a zone. */
static bool take_time(const char **text, int64_t *part, double *fraction) {
    if (!take(text, 'T') && !take(text, '_')) *text = skip_spaces(*text);
    size_t length = digits_at(*text);
    bool compact = length == 4 || length == 6;
    if (!take_digits(text, 2, &part[ORTHANT_HOUR])) return true;
    for (int i = ORTHANT_MINUTE; i <= ORTHANT_SECOND; i++)
        if ((!compact && !take(text, ':')) || !take_digits(text, 2, &part[i]))
            return !digits_at(i == ORTHANT_MINUTE ? skip_spaces(*text) : *text);
    if (!take(text, '.')) return !digits_at(*text);
    for (double place = 0.1; isdigit((uint8_t) * *text); place /= 10) *fraction += place * (*(*text)++ - '0');
    return true;
}

/* "Z", "UTC", "-6:00", "+0530", or nothing. */
static bool parse_zone(const char *text, double *seconds_east) {
    text = skip_spaces(text);
    take_word(&text, "Z UTC GMT");
    bool west = take(&text, '-');
    if (!west) take(&text, '+');
    int64_t hours, minutes;
    take_digits(&text, strspn(text, "0123456789") == 3 ? 1 : 2, &hours);
    take(&text, ':');
    take_digits(&text, 2, &minutes);
    *seconds_east = (west ? -60.0 : 60.0) * (double)(60 * hours + minutes);
    return hours < 24 && minutes < 60 && !*skip_spaces(text);
}

unsigned ort_absolute_date_parts(const char *units) {
    static const char *const spellings[] = {"year as %Y", "month as %Y%m", "day as %Y%m%d"};
    for (unsigned i = 0; i < ORTHANT_COUNT(spellings); i++) {
        size_t length = strlen(spellings[i]);
        if (strncmp(units, spellings[i], length) == 0 && (!units[length] || strcmp(units + length, ".%f") == 0))
            return i + 1;
    }
    return 0;
}

bool ort_units_name_a_time(const char *units) {
    return strcasestr(units, " since ") || ort_absolute_date_parts(units) ||
           !ort_clock_parse(units, "proleptic_gregorian", &(ort_clock){0});
}

/* A key has a digit for each part of a date, in these bases. */
static const int64_t ends[] = {0, 13, 32, 24, 60, 60};

bool ort_date_text_key(const char *text, double *key) {
    ort_date date;
    double fraction = 0, seconds_east;
    const char *start = text = skip_spaces(text);
    if (!take_day(&text, &date) || text - start < 8 || !take_time(&text, date.parts, &fraction) ||
        !parse_zone(text, &seconds_east) || seconds_east != 0)
        return false;
    *key = (double)date.parts[ORTHANT_YEAR];
    for (int i = ORTHANT_MONTH; i <= ORTHANT_SECOND; i++) {
        if (date.parts[i] >= ends[i]) return false;
        *key = *key * (double)ends[i] + (double)date.parts[i];
    }
    *key += fraction;
    return true;
}

ort_short_text ort_date_key_text(double key) {
    int parts[ORTHANT_SECOND + 1];
    int64_t rest = (int64_t)key;
    for (int i = ORTHANT_SECOND; i > ORTHANT_YEAR; rest /= ends[i--]) parts[i] = (int)(rest % ends[i]);
    ort_short_text out;
    snprintf(out.text, sizeof out.text, "%04hd-%02hhu-%02hhuT%02hhu:%02hhu:%02hhu", (short)rest, (uint8_t)parts[1],
             (uint8_t)parts[2], (uint8_t)parts[3], (uint8_t)parts[4], (uint8_t)parts[5]);
    return out;
}

const char *ort_clock_parse(const char *units, const char *calendar, ort_clock *out) {
    ort_date date;
    double fraction = 0, seconds_east;
    if (!parse_calendar(calendar, &out->calendar)) return "its calendar is not one of CF's";
    if (!take_unit(&units, out) || !take_word(&units, "since after from ref")) return "its unit is not one of time";
    if (!take_day(&units, &date) || !take_time(&units, date.parts, &fraction) || !parse_zone(units, &seconds_east))
        return "no date with only one reading follows 'since'";
    /* These two calendars go from year -1 to year 1. */
    if (out->calendar == ORTHANT_STANDARD || out->calendar == ORTHANT_JULIAN) {
        if (!date.parts[ORTHANT_YEAR]) return "its calendar has no year 0";
        date.parts[ORTHANT_YEAR] += date.parts[ORTHANT_YEAR] < 0;
    }
    out->origin = ort_moment_of(out->calendar, &date) + fraction - seconds_east;
    return isnan(out->origin) ? "its calendar has no such date" : NULL;
}
