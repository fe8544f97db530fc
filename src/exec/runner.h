/* runner.h: runs a job's tasks elsewhere, and hands back their bytes. Value scripts, abstracts and grid builds use a
 * cluster through this interface, which cluster/runner.c implements. */
#pragma once

#include "base/threads.h"
#include "exec/script.h"

/* These numbers are part of the journal's format. The first four are goals of the compiler. */
typedef enum ort_job_kind {
    ORTHANT_JOB_QUERY,
    ORTHANT_JOB_VALUES,
    ORTHANT_JOB_CONDITION,
    ORTHANT_JOB_SCORES,
    ORTHANT_JOB_MAP,      /* a Python function, and perhaps a condition */
    ORTHANT_JOB_BUILD,    /* a Python function that reads files of events */
    ORTHANT_JOB_ABSTRACT, /* its text is the JSON that abstracts/partials.c writes */
    ORTHANT_JOB_GRID,     /* it has only the `orders` that write/grid_writer/hosted.c writes */
} ort_job_kind;

/* What to run. All is borrowed. */
typedef struct ort_job_spec {
    ort_job_kind kind;
    ort_dataset *dataset; /* NULL for a new grid */
    const char *text;
    const ort_query_options *options; /* they name the cluster */
    ort_cursor orders;
    const ort_layout *cut; /* what the tasks divide, for a kind that has no script; else NULL */
    bool is_by_leaf;       /* each leaf of `cut` is a task; otherwise it is cut as a grid is for a query */
    void (*on_progress)(void *context, double done); /* may be NULL */
    void *context;
} ort_job_spec;

/* A job that has been run. The runner allocates it, with its own state after it. */
typedef struct ort_submitted_job {
    const struct ort_runner *runner;
    const struct ort_program *program; /* of a script */
    ort_layout layout;                 /* of which each task is a box */
    size_t task_count;
    size_t first_missing; /* the first task without results, or `task_count` */
} ort_submitted_job;

typedef struct ort_runner {
    /* Runs the job to its end. The caller closes any `*out` that is set, after a failure too. */
    ort_status (*submit)(const ort_job_spec *, ort_submitted_job **out, ort_error *);
    ort_box (*box_of)(const ort_submitted_job *, size_t task);
    /* `results` points into `room`. */
    ort_status (*fetch)(ort_submitted_job *, size_t task, ort_buffer *room, ort_cursor *results, ort_error *);
    /* Unless the results are discarded, they stay for the same command to find when it is run again. */
    void (*close)(ort_submitted_job *, bool discards);
} ort_runner;

/* Closes a job, and discards its results unless it failed or was interrupted. NULL is allowed. */
static inline void ort_submitted_job_close(ort_submitted_job *job) {
    if (job)
        job->runner->close(job,
                           job->first_missing == job->task_count && ort_check_interrupt(&(ort_error){0}) == ORTHANT_OK);
}
