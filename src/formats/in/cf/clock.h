/* clock.h: the units and the calendar of a time. */
#pragma once

#include "base/calendar.h"

/* Whether the units are meant for a time, as "... since ..." are, even if they cannot be decoded. */
bool ort_units_name_a_time(const char *units);

/* NULL, or why it cannot be decoded. `calendar` may be "". */
const char *ort_clock_parse(const char *units, const char *calendar, ort_clock *out);

/* For CDO's absolute units, such as "day as %Y%m%d.%f": how many parts of a date a number spells. Else 0. */
unsigned ort_absolute_date_parts(const char *units);

/* Reads a date that is written out to the day at least, such as WRF's "2020-01-01_06:00:00". The key is no moment, but
 * puts the dates of any calendar in order. */
bool ort_date_text_key(const char *text, double *key);
ort_short_text ort_date_key_text(double key);
