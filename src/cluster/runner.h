/* runner.h: a cluster as the runner of exec/runner.h. A task's bytes come from the job's journal. */
#pragma once

#include "exec/runner.h"

extern const ort_runner ort_cluster_runner;

/* Sends the queries and the value scripts that have these options to a cluster. `state` is borrowed. */
void ort_use_cluster(ort_query_options *options, const char *state);
