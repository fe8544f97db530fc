/* prefetcher.h: goes down the tree ahead of a walk, and tells distant stores what that will read. It takes many nodes
 * of a height together, so each height costs one round trip and not one for each page. For one thread at a time. */
#pragma once

#include "prune/pruner.h"

typedef struct ort_prefetcher ort_prefetcher;

/* Gives NULL if none of the program's stores takes hints. `window` is the walk's. */
ORTHANT_MUST_USE ort_status ort_prefetcher_open(const ort_program *program, const ort_box *window, ort_prefetcher **out,
                                                ort_error *err);
void ort_prefetcher_close(ort_prefetcher *prefetcher); /* NULL is allowed */

/* Hints chunks until ORTHANT_HINT_BYTES of them lie beyond the leaf `code`. It leaves the pruner on no useful node. */
ORTHANT_MUST_USE ort_status ort_prefetcher_advance(ort_prefetcher *prefetcher, ort_pruner *pruner, uint64_t code,
                                                   ort_error *err);
