/* decoding.h: which stored numbers are missing, and what the others stand for. */
#pragma once

#include "formats/in/array_file.h"
#include "formats/in/cf/stamps.h"

typedef struct ort_decoding {
    ort_dtype stored; /* unsigned, if _Unsigned says so */
    ort_dtype decoded;
    bool packed, has_range;
    bool in_float32; /* it is unpacked so */
    double scale, offset;
    const long double *marks; /* of missing cells; the stored type holds each */
    size_t mark_count;
    long double low, high;              /* of valid numbers as stored; the stored type holds both */
    double unpacked_low, unpacked_high; /* and of valid values */
    const ort_string *missing_text;     /* may be NULL */
    ort_stamp_decoding stamps;
} ort_decoding;

/* What a valid range means for a variable. A cell without its coordinates would be lost. */
typedef enum ort_range_use {
    ORTHANT_RANGE_HOLDS,
    ORTHANT_RANGE_IGNORED,
    ORTHANT_RANGE_OF_LATITUDES, /* with a range, only what is no place on the globe is missing */
    ORTHANT_RANGE_OF_LONGITUDES,
} ort_range_use;

/* Whether CF gives float32 values to stored numbers with these attributes. */
bool ort_unpacks_in_float32(ort_dtype stored, const json_t *attributes);

/* What it allocates is in the file's arena. */
ORTHANT_MUST_USE ort_status ort_decoding_of(ort_array_file *file, const ort_file_array *array, ort_range_use range,
                                            ort_decoding *out, ort_error *err);
/* Makes the decoded type float64, as `stamps` needs. */
void ort_decoding_widen(ort_decoding *decoding);

/* Decodes in place: `cells` starts with the stored numbers, and has room for the decoded ones. Gives how many a valid
 * range has masked. `states` is as ort_grid.read has it. */
uint64_t ort_decode_cells(const ort_decoding *decoding, void *cells, uint8_t *states, size_t count);
