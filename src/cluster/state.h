/* state.h: a cluster's STATE. It holds the record of the cluster that runs, and the journals of its jobs, which outlast
 * it. docs/guides/cluster.md lists the blobs. */
#pragma once

#include "cluster/sealed.h"

#define ORTHANT_CLUSTER_KEY "cluster"

typedef struct ort_cluster {
    ort_store *store;
    ort_record record; /* without fields while none is started */
} ort_cluster;

/* `out` starts as zeros, and the caller closes it, after a failure too. */
ORTHANT_MUST_USE ort_status ort_cluster_open(const char *state, ort_cluster *out, ort_error *err);
/* Fails unless one has been started. */
ORTHANT_MUST_USE ort_status ort_cluster_require(const ort_cluster *cluster, ort_error *err);
void ort_cluster_close(ort_cluster *cluster);

/* `settings` become its record, with what Dask's scheduler adds. Gives the status. */
ORTHANT_MUST_USE ort_status ort_cluster_start(ort_cluster *cluster, json_t *settings, json_t **out, ort_error *err);
/* For the caller to release: the `address`, the `kind`, and the `nodes`. */
ORTHANT_MUST_USE ort_status ort_cluster_status(const ort_cluster *cluster, json_t **out, ort_error *err);
/* Works for the cluster until that stops, or until an interrupt. */
ORTHANT_MUST_USE ort_status ort_cluster_join(const ort_cluster *cluster, int threads, const char *interface,
                                             ort_error *err);
ORTHANT_MUST_USE ort_status ort_cluster_stop(ort_cluster *cluster, ort_error *err);
