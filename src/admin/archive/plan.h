/* plan.h: which packs of a dataset are to go to tape, in which order, and which parts of them stay on disk too. */
#pragma once

#include "dataset/dataset.h"
#include "store/tape/catalogue.h"

typedef struct ort_planned_pack {
    uint64_t object;
    double place;   /* of its first leaf among the codes, from 0 to 1; above that if only earlier versions use it */
    uint64_t found; /* breaks ties */
    unsigned family;
} ort_planned_pack;

/* All zeros is an empty one. */
typedef struct ort_archive_plan {
    ort_buffer packs; /* in the order of writing */
    ort_buffer kept;  /* ort_ref with no checksum, by object and offset; none touches the next */
} ort_archive_plan;

/* For every version that gc holds, less what the catalogue has. The caller frees the plan, after a failure too. */
ORTHANT_MUST_USE ort_status ort_archive_plan_make(ort_dataset *dataset, const ort_catalogue *catalogue,
                                                  ort_archive_plan *out, ort_error *err);
/* The first of an object's kept parts, and their count. */
const ort_ref *ort_archive_plan_kept(const ort_archive_plan *plan, uint64_t object, size_t *count);
void ort_archive_plan_free(ort_archive_plan *plan);
