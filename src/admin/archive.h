/* archive.h: moves a dataset's packs (data objects) to tape, and removes from tape those that it no longer uses. */
#pragma once

#include "dataset/reach.h"
#include "options/admin.h"

typedef struct ort_archive_outcome {
    uint64_t packs, bytes; /* what this run moved to tape */
    uint64_t kept_bytes;   /* how many of those bytes also stay on disk */
    uint64_t all_packs;    /* how many packs are now on tape in all */
} ort_archive_outcome;

/* Moves the dataset's packs to tape. After an interruption, running it again continues where it stopped. */
ORTHANT_MUST_USE ort_status ort_archive_dataset(const char *location, const ort_archive_options *options,
                                                ort_archive_outcome *out, ort_error *err);

/* For garbage collection: removes from tape the packs in `head`'s catalogue that are not `used`, and counts them. */
ORTHANT_MUST_USE ort_status ort_archive_sweep(ort_store *store, ort_head head, const ort_reachable *used, bool dry_run,
                                              uint64_t *packs, uint64_t *bytes, ort_error *err);
