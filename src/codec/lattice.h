/* lattice.h: detects that floats were rounded to evenly spaced values (a lattice) by GRIB, CF packing or printing. */
#pragma once

#include "codec/field.h"

enum { ORTHANT_LATTICE_GUESSES = 4 };

/* Tries detection method `number` (0 is the cheapest and likeliest), and returns false if it finds no lattice. The
 * lattice may be wrong, but the keys that it gives lie from 0 to `*last_key`, which is under 2^31. */
bool ort_lattice_guess(const ort_codec *codec, const ort_field_words *field, const ort_survey *survey, unsigned number,
                       ort_value_lattice *out, uint32_t *last_key);
