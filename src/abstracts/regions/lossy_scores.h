/* lossy_scores.h: bounds the scores of a lossy grid's cells, whose original values are known only within an error. */
#pragma once

#include "abstracts/regions/scores.h"

/* Returns the node that computes the score, in a program compiled for ORTHANT_GOAL_SCORE. */
static inline const ort_node *ort_score_node(const ort_program *program) {
    return program->sinks->inputs[program->sinks->input_count - 1].node;
}

/* Adds to `scores` each cell whose original value may score above 0. Subtrees with no such cell are not read. */
ORTHANT_MUST_USE ort_status ort_score_lossy(const ort_program *program, int threads, ort_scores *scores,
                                            ort_error *err);
