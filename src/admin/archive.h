/* archive.h: moving a dataset's packs to tape, and removing those there that it no longer uses. */
#pragma once

#include "dataset/reach.h"

typedef struct ort_archive_options {
    const char *location; /* of the archive; NULL for the one that the dataset has */
    bool dry_run, takes_over;
} ort_archive_options;

typedef struct ort_archive_outcome {
    uint64_t packs, bytes; /* that went to tape */
    uint64_t kept_bytes;   /* of those, that stay on disk too */
    uint64_t all_packs;    /* on tape now */
} ort_archive_outcome;

/* Run again, it goes on where it stopped. */
ORTHANT_MUST_USE ort_status ort_archive_dataset(const char *location, const ort_archive_options *options,
                                                ort_archive_outcome *out, ort_error *err);

/* For gc: removes from tape the packs of that head's catalogue that are not `used`, and counts them. */
ORTHANT_MUST_USE ort_status ort_archive_sweep(ort_store *store, ort_head head, const ort_reachable *used, bool dry_run,
                                              uint64_t *packs, uint64_t *bytes, ort_error *err);
