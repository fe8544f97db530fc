/* gc.h: garbage collection: removes the objects that no kept version uses. It is safe beside readers and writers. */
#pragma once

#include "base/buffer.h"
#include "options/admin.h"

typedef struct ort_gc_outcome {
    uint64_t oldest_version, newest_version;
    uint64_t waiting_versions; /* versions retired, but still within the grace period */
    uint64_t removed, removed_bytes;
    uint64_t spared, spared_bytes; /* objects unused, but still within the grace period */
    uint64_t unused_on_tape, tape_bytes;
} ort_gc_outcome;

ORTHANT_MUST_USE ort_status ort_gc(const char *location, const ort_gc_options *options, ort_gc_outcome *out,
                                   ort_error *err);
