#include "codec/lattice.h"

#include <float.h>
#include <math.h>

#include "codec/mapping.h"

enum { SAMPLES = 24, MOST_DECIMALS = 9, MOST_STEPS_IN_LEAST_GAP = 4 };

typedef struct search {
    const ort_codec *codec;
    const ort_field_words *field;
    double min, max;
    double ulp; /* the spacing of floats at the largest magnitude */
} search;

static double value_at(const search *self, size_t i) {
    return ort_word_as_float(ort_word_at(self->field->words, self->field->kind.bits, i), self->field->kind.bits);
}

static double sample(const search *self, size_t number) {
    return number < 2 ? (number ? self->max : self->min) : value_at(self, self->field->count * number / SAMPLES);
}

/* GRIB's: a float32 plus multiples of a power of two. A sum that was rounded is off by up to an ulp, so the two lowest
 * bits of each offset say nothing. */
static bool binary(const search *self, ort_value_lattice *out) {
    if (self->field->kind.bits != 32 || self->ulp < FLT_MIN || self->max - self->min > FLT_MAX) return false;
    uint32_t any = self->codec->kernels->field.offset_bits(self->field->count, self->field->words, (float)self->min,
                                                           (float)(1 / self->ulp));
    if (any & 4 || any < 8) return false;
    *out = (ort_value_lattice){ORTHANT_SCALED_FLOAT32, ldexp(self->ulp, __builtin_ctz(any & ~3U)), self->min};
    return out->step < 1 / FLT_MIN;
}

static bool hinted(const search *self, ort_value_lattice *out) {
    const ort_cell_hints *hints = &self->field->hints;
    double step = fabs(hints->scale);
    if (!hints->packed || !isnormal(step)) return false;
    for (size_t i = 0; i < SAMPLES; i++) {
        double number = (sample(self, i) - hints->offset) / step;
        if (!(fabs(number - rint(number)) < 0.125)) return false;
    }
    /* Without an offset there is one rounding, and float64 gives the same. */
    bool in_float32 = self->field->kind.bits == 32 && hints->offset != 0 && (float)step == step &&
                      (float)hints->offset == hints->offset;
    *out = (ort_value_lattice){in_float32 ? ORTHANT_UNPACKED_FLOAT32 : ORTHANT_SCALED, step, hints->offset,
                               rint((self->min - hints->offset) / step)};
    return true;
}

static bool has_decimals(const search *self, double value, double power) {
    double rounded = rint(value * power) / power;
    return (self->field->kind.bits == 32 ? (float)rounded : rounded) == value;
}

static bool decimal(const search *self, ort_value_lattice *out) {
    double power = 1;
    for (size_t i = 0, decimals = 0; i < SAMPLES;) {
        if (decimals > MOST_DECIMALS || 4 * self->ulp * power > 1) return false;
        if (has_decimals(self, sample(self, i), power)) i++;
        else power *= 10, decimals++;
    }
    *out = (ort_value_lattice){ORTHANT_DIVIDED, power, 0, rint(self->min * power)};
    return true;
}

/* Improves a rough step from ever larger gaps between neighbours, each known to be a whole number of steps. 0 if one
 * is not. */
static double refine(const search *self, double step, double known_steps) {
    for (int round = 0; round < 2; round++)
        for (size_t i = 1; i < self->field->count; i++) {
            double gap = fabs(value_at(self, i) - value_at(self, i - 1));
            if (gap * self->ulp > known_steps * step * step / 8) continue;
            double steps = rint(gap / step);
            if (fabs(gap - steps * step) > 2 * self->ulp * (1 + steps / known_steps)) return 0;
            if (steps > known_steps) step = gap / (known_steps = steps);
        }
    return step;
}

/* Estimates an unrecorded packing scale from the gaps between values. It is inexact, so values need corrections. */
static bool measured(const search *self, ort_value_lattice *out) {
    double least = INFINITY, finest = 16 * self->ulp, range = self->max - self->min;
    for (size_t i = 1; i < self->field->count && least >= finest; i++) {
        double gap = fabs(value_at(self, i) - value_at(self, i - 1));
        if (gap > 0 && gap < least) least = gap;
    }
    for (int steps = 1; steps <= MOST_STEPS_IN_LEAST_GAP && least >= steps * finest; steps++) {
        double step = refine(self, least / steps, steps);
        *out = (ort_value_lattice){ORTHANT_SCALED, step ? range / rint(range / step) : 0, self->min};
        if (isnormal(out->step)) return true;
    }
    return false;
}

bool ort_lattice_guess(const ort_codec *codec, const ort_field_words *field, const ort_survey *survey, unsigned number,
                       ort_value_lattice *out, uint32_t *last_key) {
    static bool (*const guesses[ORTHANT_LATTICE_GUESSES])(const search *, ort_value_lattice *) = {binary, hinted,
                                                                                                  decimal, measured};
    unsigned bits = field->kind.bits;
    search self = {codec, field, ort_word_as_float(survey->min, bits), ort_word_as_float(survey->max, bits)};
    if (!field->kind.floats || !isnormal(self.max - self.min)) return false;
    self.ulp = ldexp(bits == 32 ? FLT_EPSILON : DBL_EPSILON, ilogb(fmax(-self.min, self.max)));
    if (!guesses[number](&self, out)) return false;
    double range = self.max - self.min,
           last = out->arithmetic == ORTHANT_DIVIDED ? range * out->step : range / out->step;
    /* Within these limits rounding moves a key by less than one. */
    if (!(last < 0x1p30 && fabs(out->first) < 0x1p40)) return false;
    int64_t ends[2] = {survey->min, survey->max};
    uint32_t first_key;
    codec->kernels->field.snap(1, bits, &ends[0], out, &first_key);
    codec->kernels->field.snap(1, bits, &ends[1], out, last_key);
    return first_key <= *last_key;
}
