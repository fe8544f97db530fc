/* condition_recorder.h: records, for --remember, the leaves in which a condition held for no item or a check failed
 * for none. It computes nothing itself, so a condition that the query did not need in some batch is not recorded for
 * that leaf. For one thread. */
#pragma once

#include "exec/backend.h"
#include "prune/condition_cache.h"

typedef struct ort_condition_recorder {
    bool *is_under_empty;    /* by slot: whether the node is an empty filter, or lies under one */
    ort_buffer empty_leaves; /* of ort_empty_leaf; the caller frees it */
} ort_condition_recorder;

/* `self` starts as zeros. Raises on the feed's trap. */
ort_observer ort_condition_recorder_open(ort_condition_recorder *self, ort_feed *feed, ort_budget *budget);
