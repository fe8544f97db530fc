/* confine.h: records what only an index knows: the leaves outside which a node of a program is 0 or empty.
 *
 * A pruner with these findings sees a condition as false there, a fault as 0, and a domain as empty. So the walk
 * and the prefetcher pass over whatever nothing else needs, and a leaf that could fail a check is still read. */
#pragma once

#include "plan/program.h"

typedef struct ort_confinement ort_confinement;

/* The codes [first, end). */
typedef struct ort_leaf_run {
    uint64_t first, end;
} ort_leaf_run;

/* Adds to a buffer of runs. `first` must not fall from call to call. */
void ort_leaf_runs_add(ort_buffer *runs, uint64_t first, uint64_t end);

/* `node` is a bool, an int or a domain of the program. The runs are copied, and add to what is known of the node
 * already. Not while the program runs. */
ORTHANT_MUST_USE ort_status ort_confine(const ort_program *program, ort_findings *findings, const ort_node *node,
                                        const ort_buffer *runs, ort_error *err);

/* Whether the box lies outside `leaves`, a node's entry in ort_findings.confined. */
bool ort_is_ruled_out(const ort_layout *layout, const ort_confinement *leaves, const ort_box *box);
