/* export.h: arrays on their way out through Arrow's C data interface.
 *
 * One shared owner holds the memory of a tree of arrays. Every exported struct refers to it, since a consumer may move
 * one child away and release the rest. */
#pragma once

#include "base/scope.h"
#include "base/types.h"
#include "orthant_arrow.h"

typedef struct ort_arrow_part {
    const void *bytes;
    size_t size;
} ort_arrow_part;

typedef struct ort_arrow_node {
    const char *format, *name;
    const char *note; /* JSON, for the metadata under "orthant"; may be NULL */
    size_t length;
    ort_arrow_part parts[3]; /* Arrow's buffers, the validity first */
    size_t part_count, child_count;
    struct ort_arrow_node *children, *dictionary;
} ort_arrow_node;

/* Runs `describe` in the scope of a new owner, and hands out what it gives. `schema` or `array` may be NULL. */
ORTHANT_MUST_USE ort_status ort_arrow_export(ort_arrow_node (*describe)(ort_scope *scope, const void *context),
                                             const void *context, struct ArrowSchema *schema, struct ArrowArray *array,
                                             ort_error *err);

const char *ort_arrow_format(ort_dtype dtype);

/* Values that are in Arrow's layout already. */
ort_arrow_node ort_arrow_plain(ort_dtype dtype, size_t count, const void *validity, const void *values,
                               const char *text);
/* Numbers are borrowed; bools, strings and states are converted. */
ort_arrow_node ort_arrow_values(ort_scope *scope, const ort_values *values);
/* With NULL offsets every list has `size` items. */
ort_arrow_node ort_arrow_lists(ort_scope *scope, size_t count, const int64_t *offsets, size_t size,
                               ort_arrow_node items);
/* Its children are left to fill in. */
ort_arrow_node ort_arrow_record(ort_scope *scope, size_t length, size_t child_count);
