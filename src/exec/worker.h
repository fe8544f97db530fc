/* worker.h: one thread's share of a query: takes runs of leaves from the walk, and fills its own tallies. */
#pragma once

#include "exec/approx/uncertain.h"
#include "exec/condition_recorder.h"
#include "exec/execute.h"
#include "result/tally.h"

/* How many of a leaf's checks and sinks have been run. */
typedef struct ort_steps {
    size_t checks, sinks;
} ort_steps;

typedef struct ort_worker {
    ort_evaluator evaluator;
    ort_walk *walk;
    const ort_task *task;
    ort_budget *budget;
    ort_run run;
    ort_tally *tallies; /* one for each result */
    ort_mapping tallies_mapping;
    const ort_check **checks; /* those that the leaf could fail */
    const ort_sink **sinks;   /* those that need the leaf's data */
    size_t check_count, sink_count;
    ort_vector *inputs;
    size_t batch_rows;
    ort_steps done; /* of the batch */
    ort_failure failure;
    ort_unread unread;
    ort_condition_recorder recorder;
    ort_uncertain_cells *uncertain_cells; /* NULL unless the query is approximate, and of lossy data */
    const ort_result_spec *ungrouped;     /* one whose groups in an unread leaf the abstracts do not tell */
    uint64_t leaves_read, bytes_expected;
} ort_worker;

static inline bool ort_is_approximate(const ort_task *task) { return task->options->approximate && !task->take; }

/* Whether the first walk of a task reads no leaf. With no tolerance at all, every one would be read in the end. */
static inline bool ort_puts_off_reading(const ort_task *task) {
    return ort_is_approximate(task) && task->options->tolerance > 0;
}

/* `worker` starts as zeros but for `walk`, `task` and `budget`, and must be freed whatever happens. A row that fails
 * ends the work with `failure` set. With `explain`, it only counts what it might have to read. */
ORTHANT_MUST_USE ort_status ort_worker_run(ort_worker *worker, ort_error *err);
/* Takes the tallies and the unread leaves of `other`, which can then run again. Raises on the trap of `into`. */
void ort_worker_merge(ort_worker *into, ort_worker *other);
void ort_worker_free(ort_worker *worker);
