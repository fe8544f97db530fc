/* lease.h: a job's stored record of its state and of which client runs it. The holder renews it on a background thread.
 * Every change is a compare-and-swap, so if two clients think they hold it, the second to write finds out. */
#pragma once

#include "base/background.h"
#include "cluster/sealed.h"

typedef struct ort_lease {
    ort_store *store;
    const char *job, *key; /* the job's name and its record's key; borrowed */
    ort_record record;
    uint64_t term;                   /* how long the lease lasts without renewal, in milliseconds */
    atomic_uint_least64_t committed; /* how many tasks have committed, to store in the record */
    ort_background renewing;
    pthread_mutex_t lock; /* guards `record` and the members below */
    pthread_cond_t released;
    bool is_held, is_lost;
    double sure_until;
} ort_lease;

/* Returns "running", "pending", "done", "failed" or "cancelled". A running job whose lease has expired is "pending". */
const char *ort_lease_state(const json_t *record);

/* Takes the lease. First set `store`, `job`, `key`, `term` and `record` (as loaded, or with new fields to store). It
 * waits for a dead holder's lease to expire, and returns ORTHANT_CONFLICT as soon as a holder proves alive. */
ORTHANT_MUST_USE ort_status ort_lease_take(ort_lease *lease, ort_error *err);
/* Checks that the lease is still held. ORTHANT_CONFLICT if the job has been cancelled or taken over. */
ORTHANT_MUST_USE ort_status ort_lease_check(ort_lease *lease, ort_error *err);
/* Stops renewing the lease, and records the job's new `state` with `message`, which may be NULL. */
ORTHANT_MUST_USE ort_status ort_lease_release(ort_lease *lease, const char *state, const char *message, ort_error *err);
