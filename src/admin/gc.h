/* gc.h: removing the objects that no kept version uses, beside running readers and writers. */
#pragma once

#include "base/buffer.h"

typedef struct ort_gc_options {
    uint64_t keep;  /* how many versions; 0 for all */
    uint64_t grace; /* milliseconds that a reader or a writer may take */
    bool dry_run;
    bool is_sole_user_of_archive; /* no copy of the dataset names its packs on tape, so unused ones may go */
    bool takes_over;              /* every other gc of the dataset has ended */
} ort_gc_options;

typedef struct ort_gc_outcome {
    uint64_t oldest_version, newest_version;
    uint64_t waiting_versions; /* retired, but within the grace */
    uint64_t removed, removed_bytes;
    uint64_t spared, spared_bytes; /* unused, but within the grace */
    uint64_t unused_on_tape, tape_bytes;
} ort_gc_outcome;

ORTHANT_MUST_USE ort_status ort_gc(const char *location, const ort_gc_options *options, ort_gc_outcome *out,
                                   ort_error *err);
