/* journal.h: a job in STATE, as a nested transaction: its request and its tasks, then commits that each hold the
 * outcomes of some tasks, and a record with the lease. A task counts once, however many commits hold it.
 *
 * A job starts as zeros and must stay where it is. The caller closes it, after a failure too. */
#pragma once

#include "cluster/lease.h"
#include "cluster/planning.h"
#include "cluster/request.h"
#include "cluster/state.h"

typedef struct ort_job {
    ort_cluster cluster;
    ort_scan scan; /* its name, and the sums over what has committed */
    ort_job_kind kind;
    ort_buffer request, location; /* see request.h, for the identity too */
    uint64_t identity;
    ort_buffer settled; /* the results that need no task */
    ort_task_list tasks;

    /* May be NULL. Hears of the results of each task once, when they have committed. */
    ort_status (*take)(void *context, ort_cursor results, ort_error *err);
    void *context;

    ort_lease lease;
    bool has_failed;          /* by a task's fault, which another turn would only repeat */
    struct ort_place *places; /* for each task: where its outcome lies */
    size_t committed;         /* tasks */
    uint64_t cells, cells_committed, turn, commits;
    ort_buffer staged;
    ort_arena texts;
} ort_job;

/* One that is part of a command that writes is named by its request, so the same command goes on with it. */
static inline bool ort_job_is_repeatable(const ort_job *job) {
    return job->kind != ORTHANT_JOB_QUERY && job->kind != ORTHANT_JOB_MAP;
}

/* Journals a job whose kind, request, location, identity, settled results and tasks are set, and takes its lease. */
ORTHANT_MUST_USE ort_status ort_job_begin(ort_job *job, ort_error *err);
/* Fails for a job of another kind. With `to_run` it takes the lease, unless the job is done. */
ORTHANT_MUST_USE ort_status ort_job_load(ort_job *job, const char *name, ort_job_kind kind, bool to_run,
                                         ort_error *err);
/* Goes through the commits of earlier turns. */
ORTHANT_MUST_USE ort_status ort_job_replay(ort_job *job, ort_error *err);

bool ort_job_has_committed(const ort_job *job, size_t task);
/* Outcomes that arrive together share a commit, so that a distant STATE does not hold the nodes back. */
void ort_job_stage(ort_job *job, size_t task, unsigned reruns, const ort_buffer *outcome);
ORTHANT_MUST_USE ort_status ort_job_commit(ort_job *job, ort_error *err);
/* Reads a committed task's results into `room`. */
ORTHANT_MUST_USE ort_status ort_job_fetch(const ort_job *job, size_t task, ort_buffer *room, ort_cursor *results,
                                          ort_error *err);

/* Gives up the lease after work that gave `status`, which it passes on: the job is then done, failed or pending. */
ort_status ort_job_end(ort_job *job, ort_status status, ort_error *err);
/* Ends a repeatable job whose results have been used, and frees their space. */
void ort_job_discard(ort_job *job);
void ort_job_close(ort_job *job);

bool ort_job_is_map(ort_store *state, const char *name);
/* An array for the caller to release, oldest first. */
ORTHANT_MUST_USE ort_status ort_jobs_list(ort_store *state, json_t **out, ort_error *err);
/* Whoever runs it stops, and what it committed is removed. */
ORTHANT_MUST_USE ort_status ort_job_cancel(ort_store *state, const char *name, ort_error *err);
