/* costs.h: what a workload would cost on a device, in any arrangement of a dataset.
 *
 * Ownership: a model belongs to the scope. Call these on a thread of ort_run_threads. */
#pragma once

#include "reorganize/sizes.h"
#include "reorganize/touch.h"

typedef struct ort_device {
    const char *name, *description;
    double request_seconds; /* for one range, among as many at once as are usual */
    double bytes_a_second;
    double gap_bytes;    /* ranges that lie closer are fetched as one */
    double pack_seconds; /* to reach a pack, which then comes whole at `pack_bytes_a_second`; 0 if it need not */
    double pack_bytes_a_second;
} ort_device;

typedef struct ort_cost {
    double bytes, requests, packs, seconds;
} ort_cost;

typedef struct ort_cost_model {
    ort_scope *scope;
    ort_dataset *dataset;
    const ort_device *device;
    uint64_t memory; /* of the writer, on which packs depend */
    ort_query_demands *queries;
    size_t query_count;
    ort_sizes *sizes; /* of a grid */
    ort_toucher toucher;
    uint8_t *groups; /* of each column of events, in the arrangement at hand */
} ort_cost_model;

/* Without a name, the one that the store is on. */
ORTHANT_MUST_USE ort_status ort_device_find(const char *name, const ort_store *store, const ort_device **out,
                                            ort_error *err);

ort_cost_model *ort_cost_model_make(ort_scope *scope, ort_dataset *dataset, const ort_device *device,
                                    const ort_build_options *options);

/* Gives the sum. `each` is NULL for a quick look, or else gets a closer one at each query. */
ort_cost ort_workload_cost(ort_cost_model *model, const ort_arrangement *arrangement, ort_cost *each);
/* Of all the chunks. */
double ort_stored_bytes(ort_cost_model *model, const ort_arrangement *arrangement);
/* As its writer would choose them. */
uint64_t ort_arranged_pack_bytes(const ort_cost_model *model, const ort_arrangement *arrangement);
