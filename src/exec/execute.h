/* execute.h: runs a program over a dataset, on many threads. */
#pragma once

#include "exec/backend.h"
#include "exec/watcher.h"

typedef struct ort_task {
    const ort_query_options *options;
    const ort_box *window; /* if not NULL, only the leaves that meet it are visited */
    ort_script_taker take; /* of a value script's values, in place of results */
    void *context;
    ort_buffer *unfinished; /* if not NULL, the results are added here for an ort_merger, and not finished */
    const ort_leaf_watcher *watchers;
    size_t watcher_count;
} ort_task;

/* One program of a query, with the state that lasts from one run of it to the next. */
typedef struct ort_pass {
    ort_dataset *dataset; /* borrowed */
    ort_program *program;
    const ort_backend *backend; /* chosen by the first run */
    const void *code;           /* what the back end made of the program */
    ort_findings findings;
    bool has_requested_recall; /* of a script's packs from tape */
} ort_pass;

void ort_pass_free(ort_pass *pass);

/* What the results may take before they spill. */
int64_t ort_results_memory(const ort_query_options *options);

/* Lets the dataset's indexes confine the program, once. ort_execute does so itself. */
ORTHANT_MUST_USE ort_status ort_consult_indexes(ort_pass *pass, const ort_task *task, ort_error *err);

/* Runs the pass, whose program `results` must have, and fills in the rest of `results` but for the scan's seconds. With
 * `explain`, the scan's bytes are those of the chunks that might have been read; without, they are left 0. */
ORTHANT_MUST_USE ort_status ort_execute(ort_pass *pass, const ort_task *task, ort_results *results, ort_error *err);
