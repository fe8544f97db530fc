/* journal.h: the durable record of a job in the cluster's state store: its request and tasks, commits that each hold
 * the outcomes of some tasks, and its lease. A task counts once, however many commits hold it.
 *
 * An ort_job starts zeroed and must not move. The caller closes it, even after a failure. */
#pragma once

#include "cluster/lease.h"
#include "cluster/planning.h"
#include "cluster/request.h"
#include "cluster/state.h"

typedef struct ort_job {
    ort_cluster cluster;
    ort_scan scan; /* the job's name, and statistics summed over committed tasks */
    ort_job_kind kind;
    ort_buffer request, location; /* the serialised request, and its dataset's location */
    uint64_t identity;
    ort_buffer settled; /* serialised results that the index alone answers, without any task */
    ort_task_list tasks;

    /* An optional callback that receives each task's results once, after they have been committed. */
    ort_status (*take)(void *context, ort_cursor results, ort_error *err);
    void *context;

    ort_lease lease;
    bool has_failed;          /* a task failed in a way that resuming would only repeat */
    struct ort_place *places; /* where each task's outcome is stored */
    size_t committed;         /* how many tasks have committed */
    uint64_t cells, cells_committed, turn, commits;
    ort_buffer staged;
    ort_arena texts;
} ort_job;

/* Whether the job belongs to a command that writes. It is then named by its request, so a rerun resumes it. */
static inline bool ort_job_is_repeatable(const ort_job *job) {
    return job->kind != ORTHANT_JOB_QUERY && job->kind != ORTHANT_JOB_MAP;
}

/* Stores a job and takes its lease. Set `kind`, `request`, `location`, `identity`, `settled` and `tasks` first. */
ORTHANT_MUST_USE ort_status ort_job_begin(ort_job *job, ort_error *err);
/* Loads the job `name`, which must be of this `kind`. With `to_run` it takes the lease, unless the job is done. */
ORTHANT_MUST_USE ort_status ort_job_load(ort_job *job, const char *name, ort_job_kind kind, bool to_run,
                                         ort_error *err);
/* Reads the commits of the job's earlier runs, marks their tasks as committed, and passes their results to `take`. */
ORTHANT_MUST_USE ort_status ort_job_replay(ort_job *job, ort_error *err);

bool ort_job_has_committed(const ort_job *job, size_t task);
/* Queues a task's outcome for the next ort_job_commit. Batching keeps a slow state store from holding nodes back. */
void ort_job_stage(ort_job *job, size_t task, unsigned reruns, const ort_buffer *outcome);
ORTHANT_MUST_USE ort_status ort_job_commit(ort_job *job, ort_error *err);
/* Reads a committed task's outcome into `room`, and points `results` at the results in it. */
ORTHANT_MUST_USE ort_status ort_job_fetch(const ort_job *job, size_t task, ort_buffer *room, ort_cursor *results,
                                          ort_error *err);

/* Releases the lease, leaving the job done, failed or pending. `status` is the work's outcome, and is returned. */
ort_status ort_job_end(ort_job *job, ort_status status, ort_error *err);
/* Ends a repeatable job whose results have been used, and removes them from the state store. */
void ort_job_discard(ort_job *job);
void ort_job_close(ort_job *job);

bool ort_job_is_map(ort_store *state, const char *name);
/* Lists the cluster's jobs, oldest first, as a JSON array that the caller releases. */
ORTHANT_MUST_USE ort_status ort_jobs_list(ort_store *state, json_t **out, ort_error *err);
/* Cancels a job: the client that runs it stops, and its committed results are removed. */
ORTHANT_MUST_USE ort_status ort_job_cancel(ort_store *state, const char *name, ort_error *err);
