/* compile.h: from a query's text to a program for one dataset. */
#pragma once

#include "dataset/dataset.h"
#include "options/query.h"
#include "plan/program.h"

/* What to compile the text for. All but the first take a script, whose last statement is an expression. */
typedef enum ort_goal {
    ORTHANT_GOAL_RESULTS,
    ORTHANT_GOAL_VALUE,
    ORTHANT_GOAL_CONDITION, /* the rows in which it is true */
    ORTHANT_GOAL_SCORE,     /* its value as a float, where that is above 0 */
    ORTHANT_GOAL_KEYS,      /* each item, if it is a tuple */
} ort_goal;

/* It recurses deeply, so call it on a thread of ort_run_threads. */
ORTHANT_MUST_USE ort_status ort_compile(ort_dataset *dataset, const char *text, ort_goal goal,
                                        const ort_query_options *options, ort_program **out, ort_error *err);
