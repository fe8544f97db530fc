/* coordinator.h: runs a job's uncommitted tasks on the nodes. It runs in whichever client holds the job's lease, and
 * keeps no state that the next holder could not rebuild from the journal and the nodes. */
#pragma once

#include "cluster/journal.h"

/* An optional callback that ort_job_run calls about once a second while results come in. */
typedef ort_status (*ort_job_watcher)(void *context, ort_error *err);

/* Replays the journal and, if the lease is held, runs the remaining tasks. It uses only `partial` and `on_warning` of
 * `options`. With `partial`, a job that cannot finish succeeds, and its scan records the fraction done. The lease is
 * released, unless a repeatable job has succeeded: its results must not be removed before they are used. */
ORTHANT_MUST_USE ort_status ort_job_run(ort_job *job, const ort_query_options *options, ort_job_watcher watch,
                                        ort_error *err);
