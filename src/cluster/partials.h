/* partials.h: the shares of an abstract (see abstracts/partials.h) as a job, which then gives them from its journal. */
#pragma once

#include "write/commit.h"

/* Has the abstracts that the upkeep requests made on a cluster. `state` is borrowed. */
void ort_abstract_updates_use_cluster(ort_abstract_updates *updates, const char *state);
