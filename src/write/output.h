/* output.h: where an operation's grid or table goes. It appears whole, or not at all. */
#pragma once

#include "formats/registry.h"
#include "options/operation.h"

typedef struct ort_output {
    ort_scope *scope;
    const ort_file_format *format; /* NULL for a dataset or a picture */
    const char *location;
    bool replace;
    ort_dataset *dataset; /* open to write, if it is one */
    const char *folder;   /* beside a file: it is made there, and moved when it is whole */
} ort_output;

ORTHANT_MUST_USE ort_status ort_operate(const ort_operation_options *options,
                                        void (*task)(ort_scope *, const void *context), const void *context,
                                        ort_error *err);

/* Fails if `out`, a dataset or a file by its extension, cannot be written. Each operation checks this itself; a caller
 * can find out before it has worked for the contents. */
ORTHANT_MUST_USE ort_status ort_output_check(const char *out, const ort_operation_options *options, ort_error *err);

/* Fails now if the output is there already. */
ort_output *ort_output_open(ort_scope *scope, const char *location, bool replace);
/* For a file of another kind: the first makes `folder`, and the second moves a draft from there into place. */
void ort_output_prepare_file(ort_output *output);
void ort_output_publish(const ort_output *output, const char *draft);
/* A dataset in a temporary folder. */
ort_output *ort_output_scratch(ort_scope *scope, const ort_output *beside);

static inline bool ort_output_holds_tables(const ort_output *output) {
    return output->format && output->format->write_tables;
}

/* One of these completes an output. `provenance` is for a dataset, and may be NULL. */
void ort_output_grid(ort_output *output, ort_grid *grid, json_t *provenance);
void ort_output_rows(ort_output *output, ort_rows *rows, json_t *provenance);
void ort_output_tables(ort_output *output, ort_rows *const *tables, size_t count);

/* These give what the work closes. */
ort_dataset *ort_scope_dataset(ort_scope *scope, const char *location);
ort_grid *ort_scope_grid(ort_scope *scope, ort_dataset *dataset);
json_t *ort_scope_provenance(ort_scope *scope, ort_dataset *dataset);

/* The name as it is stored. Fails for one that a new column or variable cannot have. */
const char *ort_new_column_name(ort_scope *scope, const ort_dataset *dataset, const char *name);

/* Commits the next version of `dataset`: these rows or this grid alone, or with `adding`, beside what it has. */
void ort_store_rows(ort_scope *scope, ort_dataset *dataset, ort_rows *rows, json_t *provenance, bool adding);
void ort_store_grid(ort_scope *scope, ort_dataset *dataset, ort_grid *grid, json_t *provenance, bool adding);
