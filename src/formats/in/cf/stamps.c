#include "formats/in/cf/stamps.h"

#include <float.h>
#include <math.h>

#include "base/buffer.h"

enum { FEWEST_DECIMALS = 3, MOST_DECIMALS = 9 };

/* How far a stored number may be from the one that was meant. */
typedef struct precision {
    double float32_steps; /* in the spacing of float32 at that number */
    double absolute;      /* in its own unit */
} precision;

static double absolute_moment(const ort_stamp_decoding *self, double number) {
    if (!(number >= 0 && number < 1e12)) return NAN;
    ort_date date = {0};
    int64_t digits = (int64_t)number;
    for (unsigned part = self->date_parts - 1; part; part--, digits /= 100) date.parts[part] = digits % 100;
    date.parts[ORTHANT_YEAR] = digits;
    double start, end;
    if (!ort_period_of(self->clock.calendar, &date, self->date_parts, &start, &end)) return NAN;
    return start + (number - floor(number)) * (end - start);
}

/* A moment, or a number of months if the clock counts those. */
static double position(const ort_stamp_decoding *self, double number) {
    if (self->date_parts) return absolute_moment(self, number);
    return self->clock.months ? number * self->clock.months : ort_clock_decode(&self->clock, number);
}

static double unit_of(const ort_clock *clock) { return clock->months ? clock->months : clock->seconds; }

static double rounded(double value, double grain) { return rint(value / grain) * grain; }

static bool explains(const ort_stamp_decoding *self, const double *stored, size_t count, double grain,
                     precision within) {
    double before = NAN;
    for (size_t i = 0; i < count; i++) {
        double place = position(self, stored[i]), meant = rounded(place, grain);
        if (isnan(place)) continue;
        double spacing = stored[i] == 0 ? 0 : ldexp(FLT_EPSILON, ilogb(stored[i]));
        double limit = fmax(within.float32_steps * spacing, within.absolute) * unit_of(&self->clock);
        if (fabs(place - meant) > fmin(limit, grain / 3)) return false;
        if (place != before && meant == rounded(before, grain)) return false;
        before = place;
    }
    return true;
}

/* Just under the last decimal place of numbers that were printed and read back; 0 if they have no last. */
static double printing_error(const double *stored, size_t count, bool single) {
    double power = pow(10, FEWEST_DECIMALS);
    for (size_t i = 0, decimals = FEWEST_DECIMALS; i < count;) {
        double printed = rint(stored[i] * power) / power;
        if (!isfinite(stored[i]) || (single ? (float)printed : printed) == stored[i]) i++;
        else if (++decimals > MOST_DECIMALS) return 0;
        else power *= 10;
    }
    return 0.99 / power;
}

static double coarsest_grain(const ort_stamp_decoding *self, const double *stored, size_t count, double finest,
                             precision within) {
    static const double seconds[] = {86400, 21600, 3600, 1800, 900, 600, 300, 60, 1};
    if (self->clock.months) return explains(self, stored, count, 0.5, within) ? 0.5 : 0;
    for (size_t i = 0; i < ORTHANT_COUNT(seconds) && seconds[i] >= finest; i++)
        if (explains(self, stored, count, seconds[i], within)) return seconds[i];
    return 0;
}

static bool are_multiples(const ort_stamp_decoding *self, const double *stored, size_t count, double grain) {
    return explains(self, stored, count, grain, (precision){0});
}

void ort_stamps_find_grain(ort_stamp_decoding *self, const double *stored, size_t count, bool single) {
    self->grain = 0;
    if (!single && are_multiples(self, stored, count, self->clock.months ? 0.5 : 1)) return;
    /* A tool may have widened float32 times. */
    bool was_single = true;
    for (size_t i = 0; i < count; i++) was_single &= isnan(stored[i]) || (float)stored[i] == stored[i];
    /* Fractions of a second are meant where the unit is small. Elsewhere a millisecond is the error of summed steps. */
    bool large_unit = self->clock.months || self->clock.seconds >= 3600;
    double summed = self->clock.months ? 1e-9 : large_unit ? 1e-3 / self->clock.seconds : 0;
    double printed = large_unit ? printing_error(stored, count, was_single) : 0;
    /* Numbers that were rounded once come first, since a looser limit may let a coarser grain pass. */
    double grain = coarsest_grain(self, stored, count, 60, (precision){0.501 * was_single, summed});
    if (grain == 0)
        grain = coarsest_grain(self, stored, count, 1, (precision){0.99 * was_single, fmax(summed, printed)});
    if (grain != 0 && !are_multiples(self, stored, count, grain)) self->grain = grain;
}

void ort_stamps_decode(const ort_stamp_decoding *self, double *numbers, size_t count) {
    for (size_t i = 0; (self->date_parts || self->grain != 0) && i < count; i++) {
        double place = position(self, numbers[i]);
        if (self->grain != 0) place = rounded(place, self->grain);
        numbers[i] = self->clock.months ? place / self->clock.months : ort_clock_encode(&self->clock, place);
    }
}
