/* plan.h: plans which packs (data objects) of a dataset go to tape, in what order, and which parts stay on disk too. */
#pragma once

#include "dataset/dataset.h"
#include "store/tape/catalogue.h"

typedef struct ort_planned_pack {
    uint64_t object;
    double place;   /* its first leaf's position in the dataset, from 0 to 1; 2 if only old versions use it */
    uint64_t found; /* the order in which it was found, which breaks ties */
    unsigned family;
} ort_planned_pack;

/* A plan for archiving. A zeroed struct is an empty plan. */
typedef struct ort_archive_plan {
    ort_buffer packs; /* ort_planned_pack items, in the order in which to write them */
    ort_buffer kept;  /* ranges to keep on disk: ort_refs without checksums, sorted and merged */
} ort_archive_plan;

/* Plans for the packs of all retained versions that are not in `catalogue` yet. Free the plan even after a failure. */
ORTHANT_MUST_USE ort_status ort_archive_plan_make(ort_dataset *dataset, const ort_catalogue *catalogue,
                                                  ort_archive_plan *out, ort_error *err);
/* Returns the ranges of `object` that stay on disk, and sets `*count`. NULL if there are none. */
const ort_ref *ort_archive_plan_kept(const ort_archive_plan *plan, uint64_t object, size_t *count);
void ort_archive_plan_free(ort_archive_plan *plan);
