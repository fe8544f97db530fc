/* named.h: a version's named abstracts: summaries and indexes that were made on request. Their list loads when it is
 * first asked for. docs/reference/format.md describes the bytes.
 *
 * Ownership: records belong to the dataset and live until it is closed. */
#pragma once

#include "dataset/dataset.h"

typedef struct ort_named_source {
    const char *column;
    uint64_t digest;
} ort_named_source;

typedef struct ort_named {
    const char *name, *kind;
    const char *options, *facts; /* JSON objects: what was asked for, and what the kind found */
    ort_named_source *sources;
    ort_ref *children; /* manifests of whole grids or tables, in the same store */
    ort_ref *pieces;   /* any other bytes */
    size_t source_count, child_count, piece_count;
} ort_named;

/* Each follows those that it is made from. Check one with ort_named_is_current before using what it holds. */
ORTHANT_MUST_USE ort_status ort_named_list(ort_dataset *dataset, const ort_named **out, size_t *count, ort_error *err);
/* The list may end with one more record, which is no abstract: see definitions/list.h. Gives NULL without it. */
#define ORTHANT_DEFINITIONS_NAME ".definitions"
ORTHANT_MUST_USE ort_status ort_named_definitions(ort_dataset *dataset, const ort_named **out, ort_error *err);
/* Gives NULL if there is none. */
ORTHANT_MUST_USE ort_status ort_named_find(ort_dataset *dataset, const char *name, const ort_named **out,
                                           ort_error *err);
/* Fails if there is none, or if it is not current. */
ORTHANT_MUST_USE ort_status ort_named_require(ort_dataset *dataset, const char *name, const ort_named **out,
                                              ort_error *err);
/* Whether all its sources are as they were when it was made. */
ORTHANT_MUST_USE ort_status ort_named_is_current(ort_dataset *dataset, const ort_named *named, bool *out,
                                                 ort_error *err);
/* Whether two records hold the very same objects. */
bool ort_named_equal(const ort_named *a, const ort_named *b);
bool ort_named_has_source(const ort_named *named, const char *column);
/* Of a column's values, type, leaves and clock. */
uint64_t ort_named_digest(const ort_dataset *dataset, const ort_column *column);

void ort_named_write(const ort_named *named, ort_buffer *out);

/* How many bytes at the start of `text` can be a name: a letter or '_', then those, digits and '-'. */
size_t ort_named_name_size(const char *text);
/* How much of `location` comes before a final "#NAME" or "#NAME.N". */
size_t ort_split_named(const char *location);
/* The manifest that "NAME" or "NAME.N" stands for: the first child, or the Nth. */
ORTHANT_MUST_USE ort_status ort_named_locate(ort_dataset *dataset, const char *path, ort_ref *manifest, ort_error *err);
/* Makes the handle show that child, in place of the dataset. After a failure it can only be closed. */
ORTHANT_MUST_USE ort_status ort_dataset_enter(ort_dataset *dataset, const char *abstract, ort_error *err);
