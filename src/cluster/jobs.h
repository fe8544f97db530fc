/* jobs.h: submits a request to a cluster as a job, and runs or resumes a query there. */
#pragma once

#include "cluster/coordinator.h"

/* How to cut a job into tasks when it has no compiled program. */
typedef struct ort_cut {
    ort_layout layout;
    bool is_by_leaf; /* one task for each leaf; otherwise tasks are sized as for a query on a grid */
} ort_cut;

/* Compiles a request, cuts it into tasks (by `cut`, unless NULL) and journals it on the cluster that its options name.
 * `results` receives the program. Pass a `merger` to open on those results for a query, and otherwise NULL. */
ORTHANT_MUST_USE ort_status ort_job_submit(ort_job *job, const ort_request *request, ort_results *results,
                                           ort_merger *merger, const ort_cut *cut, ort_error *err);

/* Runs a query as a job, into the zeroed `results`. The caller adds the elapsed time and its own reads to the scan. */
ORTHANT_MUST_USE ort_status ort_query_on_cluster(ort_dataset *dataset, const char *text,
                                                 const ort_query_options *options, ort_results *results,
                                                 ort_error *err);
/* Resumes the query job `name` on the cluster that `options` name, or with `partial` only reads what it has committed.
 * It also uses the options' memory and callbacks. */
ORTHANT_MUST_USE ort_status ort_query_resume(const char *name, const ort_query_options *options, ort_results **out,
                                             ort_error *err);
