/* recalls.h: the coordinator's staging from tape. The packs of all of a job's tasks are recalled in one batch. A task
 * is kept from the placer until its packs have arrived, and they are released when it has committed.
 *
 * A task whose shard some node holds may need no tape at all, which only that node can tell. It is sent at once, as a
 * probe, which fails if it would need tape. When all have answered, those that failed get a batch of their own. */
#pragma once

#include "cluster/journal.h"

typedef struct ort_job_recalls ort_job_recalls;

/* Gives NULL if the job reads nothing from tape, and every other call then does nothing. It borrows the job. */
ORTHANT_MUST_USE ort_status ort_job_recalls_open(ort_job *job, ort_job_recalls **out, ort_error *err);
/* Releases what is left, and adds to the job's scan. */
void ort_job_recalls_close(ort_job_recalls *recalls);

/* Call it before each deal. The tasks from `horizon` on will not run. Clears `*is_arranged` if it tells the placer of
 * any. */
ORTHANT_MUST_USE ort_status ort_job_recalls_advance(ort_job_recalls *recalls, const ort_holdings *table,
                                                    const ort_placement_demand *demands, size_t horizon,
                                                    ort_placer *placer, bool *is_arranged, ort_error *err);
bool ort_job_recalls_is_probe(const ort_job_recalls *recalls, size_t task);
/* For a task that has failed. True if it was a probe: it will come to the placer again. */
bool ort_job_recalls_take_back(ort_job_recalls *recalls, size_t task);

/* For the node that runs a probe: fails unless all that the box needs is at hand. */
ORTHANT_MUST_USE ort_status ort_check_probe(const ort_program *program, const ort_box *box, bool prune, ort_error *err);
