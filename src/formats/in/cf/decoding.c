#include "formats/in/cf/decoding.h"

#include <math.h>
#include <netcdf.h>
#include <string.h>

#include "formats/in/attributes.h"

enum { BATCH = 2048 };

static const struct {
    long double least, most, usual_fill;
} types[ORTHANT_DTYPE_COUNT] = {
    [ORTHANT_DTYPE_BOOL] = {0, 1, NAN},
    [ORTHANT_DTYPE_INT8] = {INT8_MIN, INT8_MAX, NAN},
    [ORTHANT_DTYPE_INT16] = {INT16_MIN, INT16_MAX, NC_FILL_SHORT},
    [ORTHANT_DTYPE_INT32] = {INT32_MIN, INT32_MAX, NC_FILL_INT},
    [ORTHANT_DTYPE_INT64] = {INT64_MIN, INT64_MAX, NC_FILL_INT64},
    [ORTHANT_DTYPE_UINT8] = {0, UINT8_MAX, NAN},
    [ORTHANT_DTYPE_UINT16] = {0, UINT16_MAX, NC_FILL_USHORT},
    [ORTHANT_DTYPE_UINT32] = {0, UINT32_MAX, NC_FILL_UINT},
    [ORTHANT_DTYPE_UINT64] = {0, UINT64_MAX, NC_FILL_UINT64},
    [ORTHANT_DTYPE_FLOAT32] = {-INFINITY, INFINITY, NC_FILL_FLOAT},
    [ORTHANT_DTYPE_FLOAT64] = {-INFINITY, INFINITY, NC_FILL_DOUBLE},
};

static bool is_float(ort_dtype dtype) { return ort_dtype_read_as(dtype) == ORTHANT_FLOAT; }

/* An attribute's number as the cells would have it. A float32 variable often has a float64 1e20 for its mark. */
static long double as_stored(const ort_decoding *self, const ort_file_array *array, long double value) {
    if (self->stored != array->dtype && value < 0 && value >= types[array->dtype].least)
        return value + types[self->stored].most + 1;
    float rounded = (float)value;
    if (self->stored == ORTHANT_DTYPE_FLOAT32 && isfinite(rounded) && rounded != 0) return rounded;
    return self->stored == ORTHANT_DTYPE_FLOAT64 ? (double)value : value;
}

static bool holds(ort_dtype dtype, long double value) {
    if (is_float(dtype)) return value == (dtype == ORTHANT_DTYPE_FLOAT32 ? (float)value : (double)value);
    return value >= types[dtype].least && value <= types[dtype].most && value == floorl(value);
}

/* A Zarr store may have been converted from NetCDF, but only the default fill of floats is surely no value. */
static ort_status find_marks(ort_decoding *self, ort_array_file *file, const ort_file_array *array, ort_error *err) {
    long double usual_fill = file->has_default_fills || is_float(array->dtype) ? types[array->dtype].usual_fill : NAN;
    const json_t *fill = json_object_get(array->attributes, "_FillValue");
    const json_t *missing = json_object_get(array->attributes, "missing_value");
    size_t count = 2 + json_array_size(json_object_get(missing, "values"));
    long double *marks = ort_arena_vector(&file->arena, count * sizeof *marks);
    if (!(self->marks = marks)) return ort_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        ort_attribute_number number = {usual_fill};
        if ((i || fill) && !ort_attribute_number_at(i ? missing : fill, i ? i - 1 : 0, &number)) continue;
        long double mark = as_stored(self, array, number.value);
        if (holds(self->stored, mark) && !(self->mark_count && mark == *marks)) marks[self->mark_count++] = mark;
    }
    return ORTHANT_OK;
}

static void limit_unpacked(ort_decoding *self, double limit, bool upper) {
    if (self->in_float32) limit = (float)limit;
    if (upper) self->unpacked_high = fmin(self->unpacked_high, limit);
    else self->unpacked_low = fmax(self->unpacked_low, limit);
}

static void limit_stored(ort_decoding *self, long double limit, bool upper) {
    if (!is_float(self->stored)) limit = upper ? floorl(limit) : ceill(limit);
    if (upper) self->high = fminl(self->high, limit);
    else self->low = fmaxl(self->low, limit);
}

/* Some writers leave their running minimum and maximum at their starting values, so limits in the wrong order mark
 * nothing. */
static void add_range(ort_decoding *self, const ort_file_array *array, const json_t *low, const json_t *high,
                      size_t high_index) {
    ort_attribute_number ends[2];
    bool given[2] = {ort_attribute_number_at(low, 0, &ends[0]), ort_attribute_number_at(high, high_index, &ends[1])};
    bool unpacked[2] = {false, false};
    for (int i = 0; i < 2; i++) {
        if (!given[i]) continue;
        bool float_on_ints = ends[i].floating && !is_float(self->stored);
        unpacked[i] = float_on_ints && self->packed;
        if (!float_on_ints) ends[i].value = as_stored(self, array, ends[i].value);
    }
    if (given[0] && given[1] && unpacked[0] == unpacked[1] && ends[0].value > ends[1].value) return;
    for (int i = 0; i < 2; i++) {
        self->has_range |= given[i];
        if (unpacked[i]) limit_unpacked(self, (double)ends[i].value, i);
        else if (given[i]) limit_stored(self, ends[i].value, i);
    }
}

static void find_range(ort_decoding *self, const ort_file_array *array) {
    const json_t *attributes = array->attributes, *both = json_object_get(attributes, "valid_range");
    add_range(self, array, json_object_get(attributes, "valid_min"), json_object_get(attributes, "valid_max"), 0);
    if (json_array_size(json_object_get(both, "values")) == 2) add_range(self, array, both, both, 1);
    if (self->low <= self->high) return;
    self->low = 1;
    self->high = 0;
}

/* Swaths mark a place that is not known by a number such as -999, outside their valid range. */
static void limit_to_globe(ort_decoding *self, const ort_file_array *array, double degrees) {
    ort_decoding declared = *self;
    find_range(&declared, array);
    self->has_range = declared.has_range;
    for (int upper = 0; upper < 2 && self->has_range; upper++) {
        if (self->packed) limit_unpacked(self, upper ? degrees : -degrees, upper);
        else limit_stored(self, upper ? degrees : -degrees, upper);
    }
}

static bool is_float32_or_absent(const json_t *attribute) {
    return !attribute || ort_attribute_is(attribute, "dtype", "float32");
}

bool ort_unpacks_in_float32(ort_dtype stored, const json_t *attributes) {
    const json_t *scale = json_object_get(attributes, "scale_factor"),
                 *offset = json_object_get(attributes, "add_offset");
    return (scale || offset) && ort_dtype_size(stored) <= 2 && is_float32_or_absent(scale) &&
           is_float32_or_absent(offset);
}

static ort_status find_packing(ort_decoding *self, const ort_file_array *array, const char *name, double *out,
                               ort_error *err) {
    const json_t *attribute = json_object_get(array->attributes, name);
    ort_attribute_number number;
    if (!attribute) return ORTHANT_OK;
    if (!ort_attribute_number_at(attribute, 0, &number) || !isfinite(number.value) ||
        ort_attribute_number_at(attribute, 1, &(ort_attribute_number){0}))
        return ort_fail(err, ORTHANT_BAD_DATA, "the %s of variable '%s' is not one finite number", name, array->name);
    *out = (double)number.value;
    self->packed = true;
    return ORTHANT_OK;
}

ort_status ort_decoding_of(ort_array_file *file, const ort_file_array *array, ort_range_use range, ort_decoding *out,
                           ort_error *err) {
    ort_dtype stored = array->dtype;
    if (stored >= ORTHANT_DTYPE_INT8 && stored <= ORTHANT_DTYPE_INT64 &&
        ort_attribute_is(array->attributes, "_Unsigned", "true"))
        stored += ORTHANT_DTYPE_UINT8 - ORTHANT_DTYPE_INT8;
    *out = (ort_decoding){stored,
                          stored,
                          .scale = 1,
                          .low = types[stored].least,
                          .high = types[stored].most,
                          .unpacked_low = -INFINITY,
                          .unpacked_high = INFINITY};
    if (stored == ORTHANT_DTYPE_STRING) {
        const char *fill = ort_attribute_text(array->attributes, "_FillValue");
        return ort_array_file_intern(file, fill, strlen(fill), &out->missing_text, err);
    }
    ORTHANT_TRY(find_packing(out, array, "scale_factor", &out->scale, err));
    ORTHANT_TRY(find_packing(out, array, "add_offset", &out->offset, err));
    if (is_float(stored) && out->scale == 1 && out->offset == 0) out->packed = false;
    out->in_float32 =
        ort_unpacks_in_float32(stored, array->attributes) && !json_object_get(file->reading->in_float64, array->name);
    if (out->packed) out->decoded = out->in_float32 ? ORTHANT_DTYPE_FLOAT32 : ORTHANT_DTYPE_FLOAT64;
    if (file->reading->ignore_valid_range) range = ORTHANT_RANGE_IGNORED;
    if (range == ORTHANT_RANGE_HOLDS) find_range(out, array);
    else if (range != ORTHANT_RANGE_IGNORED) limit_to_globe(out, array, range == ORTHANT_RANGE_OF_LATITUDES ? 91 : 720);
    return find_marks(out, file, array, err);
}

void ort_decoding_widen(ort_decoding *self) {
    self->packed = true;
    self->decoded = ORTHANT_DTYPE_FLOAT64;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these are types */
#define DEFINE_DECODER(name, Type, blank) \
    static uint64_t name(const ort_decoding *self, const void *stored, size_t count, uint8_t *restrict missing, \
                         void *out) { \
        const Type *in = stored, low = (Type)self->low, high = (Type)self->high; \
        unsigned masked = 0; \
        memset(missing, 0, count); \
        for (size_t m = 0; m < self->mark_count; m++) { \
            const Type mark = (Type)self->marks[m]; \
            for (size_t i = 0; i < count; i++) missing[i] |= in[i] == mark; \
        } \
        for (size_t i = 0; self->has_range && i < count; i++) { \
            uint8_t outside = (in[i] < low) | (in[i] > high); \
            masked += outside > missing[i]; \
            missing[i] |= outside; \
        } \
        if (self->in_float32) { \
            const float scale = (float)self->scale, offset = (float)self->offset; \
            for (size_t i = 0; i < count; i++) ((double *)out)[i] = (float)in[i] * scale + offset; \
        } else if (self->packed) { \
            const double scale = self->scale, offset = self->offset; \
            for (size_t i = 0; i < count; i++) ((double *)out)[i] = (double)in[i] * scale + offset; \
        } else if (memchr(missing, 1, count)) { \
            for (size_t i = 0; i < count; i++) ((Type *)out)[i] = missing[i] ? (Type)(blank) : in[i]; \
        } \
        return masked; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_DECODER(decode_int8, int8_t, 0)
DEFINE_DECODER(decode_int16, int16_t, 0)
DEFINE_DECODER(decode_int32, int32_t, 0)
DEFINE_DECODER(decode_int64, int64_t, 0)
DEFINE_DECODER(decode_uint8, uint8_t, 0)
DEFINE_DECODER(decode_uint16, uint16_t, 0)
DEFINE_DECODER(decode_uint32, uint32_t, 0)
DEFINE_DECODER(decode_uint64, uint64_t, 0)
DEFINE_DECODER(decode_float32, float, NAN)
DEFINE_DECODER(decode_float64, double, NAN)

static __typeof__(decode_int8) *const decoders[ORTHANT_DTYPE_COUNT] = {
    NULL,         decode_uint8,  decode_int8,   decode_int16,  decode_int32,   decode_int64,
    decode_uint8, decode_uint16, decode_uint32, decode_uint64, decode_float32, decode_float64};

static uint64_t mask_unpacked(const ort_decoding *self, double *values, const uint8_t *missing, size_t count) {
    const double low = self->unpacked_low, high = self->unpacked_high;
    uint64_t masked = 0;
    for (size_t i = 0; i < count; i++) values[i] = missing[i] ? NAN : values[i];
    for (size_t i = 0; self->has_range && i < count; i++) {
        if (!(values[i] < low || values[i] > high)) continue;
        values[i] = NAN;
        masked++;
    }
    return masked;
}

static void mask_strings(const ort_decoding *self, const ort_string **strings, uint8_t *states, size_t count) {
    for (size_t i = 0; i < count; i++) {
        states[i] = strings[i] && strings[i] == self->missing_text ? ORTHANT_NULL : ORTHANT_PRESENT;
        if (states[i]) strings[i] = NULL;
    }
}

uint64_t ort_decode_cells(const ort_decoding *self, void *cells, uint8_t *states, size_t count) {
    if (self->stored == ORTHANT_DTYPE_STRING) {
        mask_strings(self, cells, states, count);
        return 0;
    }
    size_t size = ort_dtype_size(self->stored);
    uint64_t masked = 0;
    /* From the end, since unpacked values take more room than the numbers that they come from. */
    for (size_t first = count, length; first;) {
        first -= length = ORTHANT_MIN(first, (size_t)BATCH);
        uint8_t missing[BATCH], *numbers = (uint8_t *)cells + first * size;
        if (self->packed) {
            uint64_t copy[BATCH];
            bool narrows = self->decoded == ORTHANT_DTYPE_FLOAT32;
            double wide[BATCH], *values = narrows ? wide : (double *)cells + first;
            masked += decoders[self->stored](self, memcpy(copy, numbers, length * size), length, missing, values);
            masked += mask_unpacked(self, values, missing, length);
            ort_stamps_decode(&self->stamps, values, length);
            for (size_t i = 0; narrows && i < length; i++) ((float *)cells)[first + i] = (float)wide[i];
        } else {
            masked += decoders[self->stored](self, numbers, length, missing, numbers);
        }
        _Static_assert(ORTHANT_PRESENT == 0 && ORTHANT_NULL == 1, "`missing` holds states");
        if (!is_float(self->decoded)) memcpy(states + first, missing, length);
    }
    return masked;
}
