/* walk.h: goes down the tree in the order of its codes, entering only the nodes that must be read, and deals out the
 * leaves to any number of threads. */
#pragma once

#include <pthread.h>

#include "prune/prefetcher.h"
#include "prune/unread.h"

/* Neighbouring leaves, or one higher node that its abstracts settle. A thread's own. */
typedef struct ort_run {
    size_t count;
    uint64_t code;                       /* of the first node; those of leaves follow on */
    ort_box boxes[ORTHANT_PAGE_ENTRIES]; /* of no cells for a node that is left out */
    ort_page *pages;                     /* the nodes' entries, for each stream */
    const ort_entry **view;              /* one for each stream */
    ort_orthant orthant;
} ort_run;

ORTHANT_MUST_USE ort_status ort_run_init(ort_run *run, const ort_program *program, ort_error *err);
void ort_run_free(ort_run *run);
/* Points the pruner at the run's node `i`. */
void ort_run_enter(ort_run *run, size_t i, ort_pruner *pruner);

typedef struct ort_walk {
    pthread_mutex_t lock;
    const ort_program *program;
    const ort_box *window;
    size_t run_length;                   /* a whole page's, where there are many: then each thread loads its own */
    unsigned root_height, height;        /* `height` is that of the next node */
    uint64_t code, end;                  /* of the next node's first leaf, and past the last leaf */
    ort_page *pages;                     /* for each height below the root and each stream; unset until loaded */
    uint64_t wanted[ORTHANT_MAX_HEIGHT]; /* a bit for each entry of those pages */
    const ort_findings *findings;        /* for the pruners of its threads; may be NULL */
    bool reads_axes;
    bool only_lists; /* its workers note the leaves that must be read, and read none until it returns to them */
    ort_prefetcher *prefetcher; /* may be NULL */
    const ort_unread *listed;   /* if not NULL, these leaves are dealt out in place of the tree's; `code` counts them */
} ort_walk;

/* It leaves out the nodes that do not meet `window`, unless that is NULL. */
ORTHANT_MUST_USE ort_status ort_walk_init(ort_walk *walk, const ort_program *program, const ort_box *window,
                                          int threads, ort_error *err);
/* For a walk whose leaves will be read: makes it tell distant stores what is coming. */
ORTHANT_MUST_USE ort_status ort_walk_start_prefetcher(ort_walk *walk, ort_error *err);
/* Starts again, on these leaves alone. */
void ort_walk_return_to(ort_walk *walk, const ort_unread *leaves);
/* Fills `run` with the next nodes to visit. At the end of the walk it is empty. */
ORTHANT_MUST_USE ort_status ort_walk_next(ort_walk *walk, ort_pruner *pruner, ort_run *run, ort_error *err);
/* Makes every later ort_walk_next give an empty run. */
void ort_walk_stop(ort_walk *walk);
void ort_walk_free(ort_walk *walk);
