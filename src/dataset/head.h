/* head.h: the one blob of a dataset that changes. It names the current manifest, and holds what gc tells readers and
 * writers. docs/reference/format.md describes the bytes. */
#pragma once

#include "store/object.h"

#define ORTHANT_HEAD_KEY "head"

enum { ORTHANT_FORMAT_VERSION = 2, ORTHANT_MOST_RETIREMENTS = 16 };

/* Versions that can no longer be opened, and whose objects stay for the readers that had opened them. */
typedef struct ort_retirement {
    uint64_t first_version; /* up to the next retirement's, or the oldest that can be opened */
    uint64_t time;          /* milliseconds since 1970 */
} ort_retirement;

typedef struct ort_head {
    ort_ref manifest;
    uint64_t oldest_version; /* that can be opened */
    uint64_t collections;    /* how often gc has swapped the head, so that no head ever comes again */
    uint64_t swept_before;   /* gc may be removing any unused object that was written before this time */
    size_t retirement_count;
    ort_retirement retirements[ORTHANT_MOST_RETIREMENTS];
    ort_ref catalogue; /* of the packs on tape, of every version; may be empty */
    unsigned format;   /* as it was read; a commit raises it, and 0 is written as the newest */
} ort_head;

/* The oldest version whose objects must stay. */
static inline uint64_t ort_head_oldest_held(const ort_head *head) {
    return head->retirement_count ? head->retirements[0].first_version : head->oldest_version;
}

/* `stored` gets the bytes, for a swap. */
ORTHANT_MUST_USE ort_status ort_head_load(ort_store *store, ort_buffer *stored, ort_head *out, ort_error *err);
ORTHANT_MUST_USE ort_status ort_head_swap(ort_store *store, const ort_buffer *stored, const ort_head *next,
                                          ort_error *err);
