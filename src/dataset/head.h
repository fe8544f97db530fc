/* head.h: the head is the only blob of a dataset that changes. It names the current version's manifest, and holds the
 * state of garbage collection (gc). docs/reference/format.md describes the bytes. */
#pragma once

#include "store/object.h"

#define ORTHANT_HEAD_KEY "head"

enum { ORTHANT_FORMAT_VERSION = 2, ORTHANT_MOST_RETIREMENTS = 16 };

/* A range of versions that gc has retired: they cannot be opened, but their objects stay for existing readers. */
typedef struct ort_retirement {
    uint64_t first_version; /* the range ends at the next retirement's, or at `oldest_version` */
    uint64_t time;          /* when they were retired, in milliseconds since 1970 */
} ort_retirement;

typedef struct ort_head {
    ort_ref manifest;
    uint64_t oldest_version; /* the oldest version that can be opened */
    uint64_t collections;    /* counts gc's swaps of the head, so that its bytes never repeat */
    uint64_t swept_before;   /* gc may be removing any unused object that was written before this time */
    size_t retirement_count;
    ort_retirement retirements[ORTHANT_MOST_RETIREMENTS];
    ort_ref catalogue; /* lists the packs on tape, for all versions; may be empty */
    unsigned format;   /* the format version as read; 0 is written as the newest */
} ort_head;

/* Returns the oldest version whose objects gc must keep, retired versions included. */
static inline uint64_t ort_head_oldest_held(const ort_head *head) {
    return head->retirement_count ? head->retirements[0].first_version : head->oldest_version;
}

/* Reads and parses the head. `stored` receives its raw bytes, which ort_head_swap needs. */
ORTHANT_MUST_USE ort_status ort_head_load(ort_store *store, ort_buffer *stored, ort_head *out, ort_error *err);
ORTHANT_MUST_USE ort_status ort_head_swap(ort_store *store, const ort_buffer *stored, const ort_head *next,
                                          ort_error *err);
