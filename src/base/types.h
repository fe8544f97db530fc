/* types.h: the types of stored values (ort_dtype), and the fewer types that queries compute with (ort_type). */
#pragma once

#include "base/strings.h"

/* The types that queries compute with. Bool widens to int, and int to float. */
typedef enum ort_type {
    ORTHANT_BOOL,  /* one byte, 0 or 1 */
    ORTHANT_INT,   /* int64_t */
    ORTHANT_FLOAT, /* double */
    ORTHANT_STR,   /* const ort_string * */
    ORTHANT_INDEX, /* int32_t: a position in a batch, never seen by users */
} ort_type;

/* One value of any ort_type. Set `i` to 0 before writing a narrower value, so that equal scalars have equal bits. */
typedef union ort_scalar {
    int64_t i;
    double f;
    const ort_string *s;
    const void *p;
} ort_scalar;

_Static_assert(sizeof(void *) == sizeof(int64_t), "Orthant needs 64-bit pointers");

/* The types of stored values. Their numbers are stored in datasets, so they must not change. */
typedef enum ort_dtype {
    ORTHANT_DTYPE_NULL, /* a column that has had only nulls so far; widens to any type */
    ORTHANT_DTYPE_BOOL,
    ORTHANT_DTYPE_INT8,
    ORTHANT_DTYPE_INT16,
    ORTHANT_DTYPE_INT32,
    ORTHANT_DTYPE_INT64,
    ORTHANT_DTYPE_UINT8,
    ORTHANT_DTYPE_UINT16,
    ORTHANT_DTYPE_UINT32,
    ORTHANT_DTYPE_UINT64,
    ORTHANT_DTYPE_FLOAT32,
    ORTHANT_DTYPE_FLOAT64,
    ORTHANT_DTYPE_STRING,
    ORTHANT_DTYPE_COUNT,
} ort_dtype;

/* Whether a value is present, or why it cannot be read. The first three numbers are stored in datasets. */
typedef enum ort_state {
    ORTHANT_PRESENT,
    ORTHANT_NULL,
    ORTHANT_ABSENT,   /* the row's source file lacked the column */
    ORTHANT_OVERSIZE, /* a uint64 of 2^63 or more */
} ort_state;

/* A borrowed array of values of one stored type. Where a value is not present, `data` holds 0. */
typedef struct ort_values {
    ort_dtype dtype;
    size_t count;
    const void *data;
    const uint8_t *states; /* an ort_state for each value, or NULL if all are present */
} ort_values;

static inline size_t ort_type_size(ort_type type) { return type == ORTHANT_BOOL ? 1 : type == ORTHANT_INDEX ? 4 : 8; }

static inline ort_scalar ort_scalar_at(ort_type type, const void *values, size_t i) {
    if (type == ORTHANT_BOOL) return (ort_scalar){.i = ((const uint8_t *)values)[i]};
    if (type == ORTHANT_INDEX) return (ort_scalar){.i = ((const int32_t *)values)[i]};
    return ((const ort_scalar *)values)[i];
}

/* Compares two scalars of one type, and returns -1, 0 or 1. Neither may be NaN. */
static inline int ort_scalar_compare(ort_type type, ort_scalar a, ort_scalar b) {
    if (type == ORTHANT_STR) return ort_string_compare(a.s, b.s);
    return type == ORTHANT_FLOAT ? (a.f > b.f) - (a.f < b.f) : (a.i > b.i) - (a.i < b.i);
}

const char *ort_type_name(ort_type type);
const char *ort_dtype_name(ort_dtype dtype);
size_t ort_dtype_size(ort_dtype dtype);
ort_type ort_dtype_read_as(ort_dtype dtype);

/* Finds the narrowest type for values of both `a` and `b`; false for a string and a number. Two pairs may still lose a
 * value, which ort_values_convert reports: 64-bit ints with floats, and uint64 with signed ints. */
bool ort_dtype_widen(ort_dtype a, ort_dtype b, ort_dtype *out);

/* Converts numbers to another numeric type. Returns false if a value could not be represented exactly. */
bool ort_values_convert(const ort_values *values, ort_dtype to, void *out);
