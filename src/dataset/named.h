/* named.h: a version's named abstracts: stored summaries and indexes that a user asked for. Their list loads on first
 * use. docs/reference/format.md describes the bytes.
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
    const char *options, *facts; /* JSON objects: the user's options, and what was found when it was made */
    ort_named_source *sources;
    ort_ref *children; /* manifests of whole grids or tables, in the same store */
    ort_ref *pieces;   /* any other data that the abstract stores */
    size_t source_count, child_count, piece_count;
} ort_named;

/* Lists the abstracts, each after those that it is made from. Check ort_named_is_current before using one. */
ORTHANT_MUST_USE ort_status ort_named_list(ort_dataset *dataset, const ort_named **out, size_t *count, ort_error *err);
/* Finds the extra record, stored last in the list, that holds the defined columns' scripts. NULL if there is none. */
#define ORTHANT_DEFINITIONS_NAME ".definitions"
ORTHANT_MUST_USE ort_status ort_named_definitions(ort_dataset *dataset, const ort_named **out, ort_error *err);
/* Finds an abstract by name. Sets `*out` to NULL if there is none. */
ORTHANT_MUST_USE ort_status ort_named_find(ort_dataset *dataset, const char *name, const ort_named **out,
                                           ort_error *err);
/* Finds an abstract by name, and fails if it is missing or its source columns have changed. */
ORTHANT_MUST_USE ort_status ort_named_require(ort_dataset *dataset, const char *name, const ort_named **out,
                                              ort_error *err);
/* Tests whether the abstract's source columns are all unchanged since it was made. */
ORTHANT_MUST_USE ort_status ort_named_is_current(ort_dataset *dataset, const ort_named *named, bool *out,
                                                 ort_error *err);
/* Whether two abstracts refer to exactly the same stored data. */
bool ort_named_equal(const ort_named *a, const ort_named *b);
bool ort_named_has_source(const ort_named *named, const char *column);
/* Hashes a column's values, type, layout and grid metadata, to detect changes to an abstract's source. */
uint64_t ort_named_digest(const ort_dataset *dataset, const ort_column *column);

void ort_named_write(const ort_named *named, ort_buffer *out);

/* Returns the length of the abstract name that starts `text`: a letter or '_', then those, digits and '-'. */
size_t ort_named_name_size(const char *text);
/* Returns the length of `location` without any final "#NAME" or "#NAME.N". */
size_t ort_split_named(const char *location);
/* Finds the manifest of a grid or table inside an abstract. `path` is "NAME" for the first, or "NAME.N". */
ORTHANT_MUST_USE ort_status ort_named_locate(ort_dataset *dataset, const char *path, ort_ref *manifest, ort_error *err);
/* Makes the handle show the grid or table "NAME[.N]" of an abstract instead. After a failure it can only be closed. */
ORTHANT_MUST_USE ort_status ort_dataset_enter(ort_dataset *dataset, const char *abstract, ort_error *err);
