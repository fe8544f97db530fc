/* prepared.h: a query that has been compiled for one dataset and can be run any number of times. This is how the rest
 * of the source compiles and runs queries. */
#pragma once

#include "base/scope.h"
#include "compile/compile.h"
#include "exec/execute.h"

/* Each pass scans the data once. The last one gives the results; the compiler makes no others. */
typedef struct ort_prepared {
    size_t pass_count;
    ort_pass passes[];
} ort_prepared;

/* The dataset is borrowed until ort_prepared_free. */
ORTHANT_MUST_USE ort_status ort_prepare(ort_dataset *dataset, const char *text, ort_goal goal,
                                        const ort_query_options *options, ort_prepared **out, ort_error *err);
/* Like ort_prepare, but the scope owns the query. */
ort_prepared *ort_scope_prepare(ort_scope *scope, ort_dataset *dataset, const char *text, ort_goal goal,
                                const ort_query_options *options);
void ort_prepared_free(ort_prepared *prepared); /* NULL is allowed */

static inline ort_pass *ort_last_pass(ort_prepared *prepared) { return &prepared->passes[prepared->pass_count - 1]; }

/* Fills `results`, which start as zeros and may outlive the query. Pass NULL if only the task's `take` or its effects
 * are wanted. */
ORTHANT_MUST_USE ort_status ort_prepared_run(ort_prepared *prepared, const ort_task *task, ort_results *results,
                                             ort_error *err);
