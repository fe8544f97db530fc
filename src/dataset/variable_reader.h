/* variable_reader.h: reads any leaf or box of a grid's variable, through a bounded cache of index pages and decoded
 * leaves. Not thread-safe. Values are in C order. A missing float is NaN; a missing int is 0, with a null state. */
#pragma once

#include "dataset/column.h"
#include "tree/cells.h"

typedef struct ort_variable_reader ort_variable_reader;

/* Opens a reader, which borrows the store, the column and `pool` (where it interns strings) until it is closed. Opening
 * is cheap, since the cache grows only as it is used. */
ORTHANT_MUST_USE ort_status ort_variable_reader_open(ort_store *store, const ort_column *column, ort_strings *pool,
                                                     size_t cache_bytes, ort_variable_reader **out, ort_error *err);
void ort_variable_reader_close(ort_variable_reader *reader); /* NULL is allowed */

/* Reads the leaf at `position` (counted in leaves) in its decoded type. `out` is valid until the next call. */
ORTHANT_MUST_USE ort_status ort_variable_leaf(ort_variable_reader *reader, const uint64_t *position, ort_values *out,
                                              ort_error *err);
/* Reads a leaf whose index entry the caller already has. If leaves share a chunk, it cuts this leaf's cells out. */
ORTHANT_MUST_USE ort_status ort_variable_leaf_at(ort_variable_reader *reader, const ort_entry *entry,
                                                 const ort_box *leaf, ort_values *out, ort_error *err);

/* Reads a box, converted to `dtype`. `states` may be NULL if `dtype` is a float, or if nothing is missing. */
ORTHANT_MUST_USE ort_status ort_variable_read(ort_variable_reader *reader, const ort_box *box, ort_dtype dtype,
                                              void *out, uint8_t *states, ort_error *err);
/* Reads the box `part` into a larger array, so that several readers can each fill a part of it. */
ORTHANT_MUST_USE ort_status ort_variable_read_part(ort_variable_reader *reader, const ort_cells *into,
                                                   const ort_box *part, ort_error *err);
