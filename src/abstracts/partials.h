/* partials.h: the part of making an abstract that the nodes of a cluster do. A share is what a kind makes of one box of
 * the dataset. The front end puts the shares together, and writes. */
#pragma once

#include "abstracts/kind.h"
#include "exec/script.h"

/* See cluster/partials.h. */
typedef struct ort_abstract_host {
    /* Runs a script for ORTHANT_GOAL_SCORE. */
    ort_status (*score)(ort_dataset *, const char *text, const ort_query_options *, ort_script_taker, void *context,
                        ort_error *);
    /* Has every share made: for events that of each leaf of `cut`, and for a grid those of its subtrees. */
    ort_status (*open)(ort_dataset *, const char *order, const ort_layout *cut, const ort_query_options *, void **out,
                       ort_error *);
    ort_status (*next)(void *partials, const ort_box *window, size_t *position, ort_cursor *partial, ort_error *);
    void (*close)(void *partials);
    const struct ort_band_host *bands; /* for a kind that writes a grid of the dataset's own cells */
} ort_abstract_host;

typedef struct ort_partials ort_partials;

/* For a job that has a host. `part` is passed to the kind's `partial`. They belong to the job's work. */
ort_partials *ort_partials_make(ort_abstract_job *job, size_t part, const ort_layout *cut);
/* The first from `*position` on that meets the window, valid until the next call. False if there is none. */
bool ort_partials_next(ort_scope *scope, const ort_partials *partials, const ort_box *window, size_t *position,
                       ort_cursor *partial);
/* Raises if the share was too short or too long. */
void ort_partial_check(ort_scope *scope, ort_cursor rest);

/* On a node: adds one share to `out`. */
ORTHANT_MUST_USE ort_status ort_partial_write(ort_dataset *dataset, const char *order, const ort_box *box,
                                              const ort_query_options *options, ort_buffer *out, ort_error *err);
