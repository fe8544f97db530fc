/* target.h: the dataset that a build writes to, and the further tries of an append that loses a race. */
#pragma once

#include "ingest/build.h"

/* Opens it as the options' mode allows, with their abstracts. For an append to a dataset with definitions, it gives a
 * view with the columns as files have them, and committing that runs the definitions. The scope closes it. */
ort_dataset *ort_open_target(ort_scope *scope, const char *location, const ort_build_options *options, bool is_grid,
                             ort_race *race);

/* Runs `task` in a scope of its own, and again after a random wait each time that it loses `race`. */
ORTHANT_MUST_USE ort_status ort_run_until_won(const ort_build_options *options, ort_race *race,
                                              void (*task)(ort_scope *, const void *context), const void *context,
                                              ort_error *err);
