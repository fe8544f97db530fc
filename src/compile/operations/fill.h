/* fill.h: one call of a result, kept until the query ends and the types of all its calls are known. */
#pragma once

#include "compile/operations.h"

/* A column of select or top: the lengths of its lists, outermost first, and then its items. */
typedef struct ort_fill_field {
    unsigned depth;
    ort_input parts[ORTHANT_MAX_LIST_DEPTH + 1];
} ort_fill_field;

typedef struct ort_fill {
    size_t result, checks_before;
    const char *at;
    ort_context context;
    int64_t serial;
    ort_node *keys[ORTHANT_MAX_KEYS], *values[ORTHANT_MAX_AXES], *weight;
    ort_fill_field *fields;
    struct ort_fill *next;
} ort_fill;

typedef struct ort_declared {
    size_t fills; /* none if only unreached code has named it */
    size_t deepest_loop;
} ort_declared;

/* Makes the result that `spec` describes, or checks that it is like the one of its name and widens that
 * one's types. Keeps the fill unless the code is unreached. */
void ort_add_fill(ort_compiler *c, const ort_result_spec *spec, ort_fill *fill);
