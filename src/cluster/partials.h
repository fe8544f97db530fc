/* partials.h: the shares of an abstract (see abstracts/partials.h) as a job, which then gives them from its journal. */
#pragma once

#include "write/commit.h"

/* Has the abstracts that the upkeep requests made on a cluster. `state` is borrowed. */
void ort_upkeep_use_cluster(ort_upkeep *upkeep, const char *state);
