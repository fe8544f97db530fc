/* lossy_scores.h: scores cells whose originals are only known to lie near the values that are stored. */
#pragma once

#include "abstracts/regions/scores.h"

/* Of a program that was compiled for ORTHANT_GOAL_SCORE. */
static inline const ort_node *ort_score_node(const ort_program *program) {
    return program->sinks->inputs[program->sinks->input_count - 1].node;
}

/* Adds each cell whose original may score above 0. A node in which none can is not read. */
ORTHANT_MUST_USE ort_status ort_score_lossy(const ort_program *program, int threads, ort_scores *scores,
                                            ort_error *err);
