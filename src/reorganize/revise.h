/* revise.h: the two ways in which an append changes a dataset's earlier rows.
 *
 * - `row.file` gains folders, when another file of the same base name comes.
 * - A column that never had a value, and so no type, gives way to the deeper lists or the members of records that come
 *   in its place. python/orthant/readers/untyped.py has the same rule, for columns on their way in. */
#pragma once

#include "base/scope.h"
#include "write/table_writer.h"

/* As ort_table_writer_open, for a writer that belongs to the scope. `coming` has the fields to come, and `renames` maps
 * values of `row.file` to new ones; it may be NULL. */
ort_table_writer *ort_open_revising_writer(ort_scope *scope, ort_dataset *dataset, const ort_table_options *options,
                                           const ort_batch *coming, const json_t *renames);

/* The renames that the first source of an append's provenance asks for, or NULL. */
const json_t *ort_renames_of(const json_t *provenance);
