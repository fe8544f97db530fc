/* recalls.h: recalls from tape, in one batch, the packs that a cluster job needs. A task is held back until its packs
 * have arrived, and they are released when it has committed.
 *
 * A task whose rows some node has cached may need no tape, which only that node can tell. It is sent at once as a
 * "probe", which fails if it needs tape. Once all probes have answered, the failed ones get a second batch. */
#pragma once

#include "cluster/journal.h"

typedef struct ort_job_recalls ort_job_recalls;

/* Finds the packs that each task needs, borrowing `job`. Gives NULL if there is no tape; the other calls allow that. */
ORTHANT_MUST_USE ort_status ort_job_recalls_open(ort_job *job, ort_job_recalls **out, ort_error *err);
/* Releases the remaining packs, and adds the number recalled to the job's scan statistics. */
void ort_job_recalls_close(ort_job_recalls *recalls);

/* Starts and polls recalls, and holds back or returns tasks in `placer`, clearing `*is_arranged` if it does. Call it
 * before each round of assigning tasks. Tasks numbered `horizon` or more will not run. */
ORTHANT_MUST_USE ort_status ort_job_recalls_advance(ort_job_recalls *recalls, const ort_holdings *table,
                                                    const ort_placement_demand *demands, size_t horizon,
                                                    ort_placer *placer, bool *is_arranged, ort_error *err);
bool ort_job_recalls_is_probe(const ort_job_recalls *recalls, size_t task);
/* Call when a task has failed. Returns true if it was a probe, which will run again once its packs are recalled. */
bool ort_job_recalls_take_back(ort_job_recalls *recalls, size_t task);

/* Runs a probe on a node: fails with ORTHANT_UNAVAILABLE if reading `box` would need tape. */
ORTHANT_MUST_USE ort_status ort_check_probe(const ort_pass *pass, const ort_box *box, bool prune, ort_error *err);
