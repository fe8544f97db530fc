/* partials.h: the part of making an abstract that the nodes of a cluster do. A partial is what a kind of abstract makes
 * of one box of the dataset. The front end puts the partials together, and writes the abstract. */
#pragma once

#include "abstracts/kind.h"
#include "exec/runner.h"

typedef struct ort_partials ort_partials;

/* Has the job's runner make every partial: one for each leaf of `cut` on events, and for each of its subtrees on a
 * grid. `part` is passed to the kind's `partial` function. The result belongs to the job's scope. */
ort_partials *ort_partials_make(ort_abstract_job *job, size_t part, const ort_layout *cut);
/* Gives the first partial from `*position` on that meets the window, valid until the next call. False if there is none.
 */
bool ort_partials_next(ort_scope *scope, const ort_partials *partials, const ort_box *window, size_t *position,
                       ort_cursor *partial);
/* Raises if a partial was too short or too long. */
void ort_partial_check(ort_scope *scope, ort_cursor rest);

/* On a node: adds one partial to `out`. */
ORTHANT_MUST_USE ort_status ort_partial_write(ort_dataset *dataset, const char *order, const ort_box *box,
                                              const ort_query_options *options, ort_buffer *out, ort_error *err);
