/* stamps.h: corrects times whose stored numbers are rounded, or spell a date.
 *
 * One o'clock as a float32 number of days, or as 0.0417 days, falls beside the hour, and would be grouped with the hour
 * before if it fell short. CDO's absolute times, such as 20000131.5, spell a date in their digits. */
#pragma once

#include "base/calendar.h"

typedef struct ort_stamp_decoding {
    ort_clock clock;     /* of the decoded numbers */
    unsigned date_parts; /* that the digits of an absolute time spell: year, month and day; else 0 */
    double grain; /* if not 0, times are rounded to a multiple of so many seconds, or months if the clock's are */
} ort_stamp_decoding;

/* Sets the grain to the coarsest round step that explains all the stored numbers within their precision, unless they
 * are exact already. `single` says that they are float32. NaNs are ignored. */
void ort_stamps_find_grain(ort_stamp_decoding *decoding, const double *stored, size_t count, bool single);

/* Turns stored numbers into numbers of the clock, in place. One that spells no date becomes NaN. */
void ort_stamps_decode(const ort_stamp_decoding *decoding, double *numbers, size_t count);
