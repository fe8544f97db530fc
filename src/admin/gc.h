/* gc.h: garbage collection: removes the objects that no kept version uses. It is safe beside readers and writers. */
#pragma once

#include "base/buffer.h"

typedef struct ort_gc_options {
    uint64_t keep;  /* how many of the newest versions to keep; 0 for all */
    uint64_t grace; /* how long a running reader or writer may take, in milliseconds */
    bool dry_run;
    bool is_sole_user_of_archive; /* no copy of the dataset uses its archive, so unused packs on tape may go */
    bool takes_over;              /* the user promises that every other gc of the dataset has ended */
} ort_gc_options;

typedef struct ort_gc_outcome {
    uint64_t oldest_version, newest_version;
    uint64_t waiting_versions; /* versions retired, but still within the grace period */
    uint64_t removed, removed_bytes;
    uint64_t spared, spared_bytes; /* objects unused, but still within the grace period */
    uint64_t unused_on_tape, tape_bytes;
} ort_gc_outcome;

ORTHANT_MUST_USE ort_status ort_gc(const char *location, const ort_gc_options *options, ort_gc_outcome *out,
                                   ort_error *err);
