/* backend.h: the interface between a worker, which chooses the leaves to read, and a back end, which computes on them.
 *
 * A back end asks its thread's feed for one leaf after another. It may finish each before it asks for the next, or
 * copy the columns of many and run them together. */
#pragma once

#include "exec/failure.h"
#include "exec/leaf.h"
#include "exec/script.h"
#include "result/tally.h"

/* What pruning has left to do in one leaf. Both lists are in the program's order. */
typedef struct ort_leaf_job {
    size_t rows;
    const ort_check **checks; /* those that a row could fail */
    const ort_sink **sinks;   /* those that need the leaf's data */
    size_t check_count, sink_count;
} ort_leaf_job;

/* What a worker lends its back end. For one thread. */
typedef struct ort_feed {
    const ort_program *program;
    ort_trap trap;         /* `leaf` and `tallies` raise on it, so the back end must set it before it calls them */
    ort_pruner pruner;     /* what the abstracts say of the current leaf */
    ort_leaf leaf;         /* its columns */
    ort_arena arena;       /* freed with the worker */
    ort_tally *tallies;    /* one for each result */
    ort_script_taker take; /* if not NULL, the sinks' inputs go here, and not to the tallies */
    void *context;
    ort_failure failure; /* the back end sets this to the first row that fails a check, and gets no more leaves */
    bool *is_empty; /* NULL unless wanted. By slot: the back end may mark the domains that had no item in the leaf */
    /* Moves on to the next leaf that must be read, or gives NULL. It ends the last job, and resets the trap. */
    ort_status (*next)(struct ort_feed *feed, const ort_leaf_job **out, ort_error *err);
} ort_feed;

/* Zeros that last as long as the worker. Raises on the trap. */
static inline void *ort_feed_memory(ort_feed *feed, size_t count, size_t size) {
    return ort_trap_memory(&feed->trap, ort_arena_zeroed(&feed->arena, count * size));
}

typedef struct ort_backend {
    /* Called once for a program, before its first run. Leaves `*code` NULL to decline it. Threads share the code. */
    ort_status (*prepare)(const ort_program *program, const void **code, ort_error *err);
    /* Takes leaves until the feed has no more. `*state` is the thread's own; it starts as NULL, and is kept between
     * the rounds of a query. */
    ort_status (*run)(const void *code, void **state, ort_feed *feed, ort_error *err);
    void (*close)(void *state);
    void (*release)(const void *code); /* may be NULL */
} ort_backend;

/* Interprets the program on batches of rows. It declines nothing. */
extern const ort_backend ort_vector_backend;

/* The hook through which --remember and watchers see each leaf. The worker calls it when the back end has ended the
 * leaf's job, unless a row has failed. */
typedef struct ort_observer {
    ort_status (*see)(void *context, ort_feed *feed, const ort_leaf_job *job, ort_error *err);
    void *context;
} ort_observer;
