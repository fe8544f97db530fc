/* costs.h: what a workload would cost on a device, in any arrangement of a dataset.
 *
 * Ownership: a model belongs to the scope. Call these on a thread of ort_run_threads. */
#pragma once

#include "reorganize/sizes.h"
#include "reorganize/touch.h"

typedef struct ort_device {
    const char *name, *description;
    double request_seconds; /* per byte range, with the usual number of requests in flight */
    double bytes_a_second;
    double gap_bytes;    /* ranges that lie closer are fetched as one */
    double pack_seconds; /* to reach a pack on tape, which is then read whole; 0 for other devices */
    double pack_bytes_a_second;
} ort_device;

typedef struct ort_cost {
    double bytes, requests, packs, seconds;
} ort_cost;

typedef struct ort_cost_model {
    ort_scope *scope;
    ort_dataset *dataset;
    const ort_device *device;
    uint64_t memory; /* the writer's, which limits the size of packs */
    ort_query_demands *queries;
    size_t query_count;
    ort_sizes *sizes; /* of a grid */
    ort_toucher toucher;
    uint8_t *groups; /* the pack group of each column of events, in the arrangement being costed */
} ort_cost_model;

/* Finds a device by name. If `name` is NULL, gives the device that the store is on. */
ORTHANT_MUST_USE ort_status ort_device_find(const char *name, const ort_store *store, const ort_device **out,
                                            ort_error *err);

ort_cost_model *ort_cost_model_make(ort_scope *scope, ort_dataset *dataset, const ort_device *device,
                                    const ort_build_options *options);

/* Returns the cost of all the queries. Unless `each` is NULL, it gets each query's cost, estimated more exactly. */
ort_cost ort_workload_cost(ort_cost_model *model, const ort_arrangement *arrangement, ort_cost *each);
/* Estimates the size of all the chunks. */
double ort_stored_bytes(ort_cost_model *model, const ort_arrangement *arrangement);
/* The pack size that a writer would choose for the arrangement. */
uint64_t ort_arranged_pack_bytes(const ort_cost_model *model, const ort_arrangement *arrangement);
