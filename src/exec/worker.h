/* worker.h: one thread of a query. It takes runs of leaves from the walk and prunes them. The leaves that remain are
 * given to the back end, listed for a later round, or only counted. */
#pragma once

#include "exec/approx/uncertain.h"
#include "exec/condition_recorder.h"
#include "exec/execute.h"

typedef enum ort_worker_mode { ORTHANT_READ_LEAVES, ORTHANT_LIST_LEAVES, ORTHANT_COUNT_LEAVES } ort_worker_mode;

typedef struct ort_worker {
    ort_feed feed; /* first, so that a pointer to it is one to the worker */
    const ort_pass *pass;
    ort_walk *walk;
    const ort_task *task;
    ort_budget *budget;
    ort_worker_mode mode;
    void *backend_state;
    ort_run run;
    size_t visited; /* leaves of the run */
    ort_leaf_job job;
    bool is_reading; /* the back end has the job */
    ort_mapping tallies_mapping;
    ort_unread unread;
    ort_observer observers[2];
    size_t observer_count;
    ort_condition_recorder recorder;
    ort_uncertain_cells *uncertain_cells; /* NULL unless the query is approximate, and of lossy data */
    const ort_result_spec *ungrouped;     /* a result for which the abstracts do not give an unread leaf's groups */
    uint64_t leaves_read, bytes_expected;
} ort_worker;

/* `w` starts as zeros but for `pass`, `walk`, `task` and `budget`, and must be freed whatever happens. If a row
 * fails, it stops and sets `feed.failure`. */
ORTHANT_MUST_USE ort_status ort_worker_run(ort_worker *w, ort_worker_mode mode, ort_error *err);
/* Takes the tallies and the unread leaves of `other`, which can then run again. Raises on the trap of `into`. */
void ort_worker_merge(ort_worker *into, ort_worker *other);
void ort_worker_free(ort_worker *w);
