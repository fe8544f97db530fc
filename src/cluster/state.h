/* state.h: starts, stops and opens a cluster through its state store (STATE in commands). That store holds the running
 * cluster's record, and the journals of its jobs, which outlast it. docs/reference/format.md lists the blobs. */
#pragma once

#include "cluster/sealed.h"

#define ORTHANT_CLUSTER_KEY "cluster"

typedef struct ort_cluster {
    ort_store *store;
    ort_record record; /* `fields` is NULL while no cluster is started */
} ort_cluster;

/* Opens the state store, and loads the cluster's record into the zeroed `out`. Close it even after a failure. */
ORTHANT_MUST_USE ort_status ort_cluster_open(const char *state, ort_cluster *out, ort_error *err);
/* Fails unless a cluster has been started in this state store. */
ORTHANT_MUST_USE ort_status ort_cluster_require(const ort_cluster *cluster, ort_error *err);
void ort_cluster_close(ort_cluster *cluster);

/* Starts a cluster, and stores `settings` and the scheduler's details as its record. `*out` receives its status. */
ORTHANT_MUST_USE ort_status ort_cluster_start(ort_cluster *cluster, json_t *settings, json_t **out, ort_error *err);
/* Gets the cluster's `address`, `kind` and `nodes` as a JSON object, which the caller releases. */
ORTHANT_MUST_USE ort_status ort_cluster_status(const ort_cluster *cluster, json_t **out, ort_error *err);
/* Runs a worker for the cluster on this machine, until the cluster stops or the process is interrupted. */
ORTHANT_MUST_USE ort_status ort_cluster_join(const ort_cluster *cluster, int threads, const char *interface,
                                             ort_error *err);
ORTHANT_MUST_USE ort_status ort_cluster_stop(ort_cluster *cluster, ort_error *err);
