/* needs.h: the packs that must come from tape before some leaves of a program can be read. */
#pragma once

#include "prune/pruner.h"
#include "store/tape/recall.h"
#include "tree/page_cache.h"

/* Whether some stream's store has packs on tape. */
bool ort_program_meets_tape(const ort_program *program);

/* These start, poll and release the recalls of each of the program's stores that has tape. */
ORTHANT_MUST_USE ort_status ort_program_start_recalls(const ort_program *program, ort_error *err);
ORTHANT_MUST_USE ort_status ort_program_poll_recalls(const ort_program *program, ort_error *err);
void ort_program_let_go(const ort_program *program);
/* The packs that those stores have recalled since they were opened. */
uint64_t ort_program_packs_recalled(const ort_program *program);

/* A set of packs. Set the first two members, and leave the rest zero. For one thread. */
typedef struct ort_needs {
    const ort_program *program;
    const ort_findings *findings; /* may be NULL */
    ort_buffer packs;             /* pointers to ort_taped, none twice */
    ort_hashset known;
    ort_page_cache *indexes; /* of the streams that are joined */
} ort_needs;

static inline size_t ort_needs_count(const ort_needs *needs) { return needs->packs.size / sizeof(void *); }
static inline ort_taped *ort_needs_at(const ort_needs *needs, size_t i) {
    return ((ort_taped **)needs->packs.bytes)[i];
}

/* Adds the packs that one leaf needs. `entries` has its index entry for each stream. */
ORTHANT_MUST_USE ort_status ort_needs_add_leaf(ort_needs *needs, const ort_box *box, const ort_entry *const *entries,
                                               ort_error *err);
/* Adds all the packs of the variables that are read at positions which only the data can tell. */
ORTHANT_MUST_USE ort_status ort_needs_add_unpredictable(ort_needs *needs, ort_error *err);
/* Adds both kinds, for every leaf that meets `window` and survives pruning. `window` may be NULL. */
ORTHANT_MUST_USE ort_status ort_needs_add_survivors(ort_needs *needs, const ort_box *window, bool prune,
                                                    ort_error *err);
void ort_needs_clear(ort_needs *needs);
void ort_needs_free(ort_needs *needs);

/* Requests the packs of the leaves that survive pruning. The first read that needs tape recalls them all at once. */
ORTHANT_MUST_USE ort_status ort_program_request_recall(const ort_program *program, const ort_findings *findings,
                                                       const ort_box *window, bool prune, ort_error *err);
/* Requests the packs of a script: in all windows, since it will come to each, but for a cluster task only in `window`.
 */
ORTHANT_MUST_USE ort_status ort_script_request_recall(const ort_program *program, const ort_findings *findings,
                                                      const ort_box *window, bool prune, ort_error *err);
/* For --explain: counts the packs that a run would recall, and adds lines that describe them. */
ORTHANT_MUST_USE ort_status ort_program_forecast(const ort_program *program, const ort_findings *findings,
                                                 const ort_box *window, bool prune, ort_buffer *lines, uint64_t *count,
                                                 ort_error *err);
