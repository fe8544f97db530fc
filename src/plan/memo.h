/* memo.h: answers that the compiler has worked out once, and would otherwise work out again for each cut or result.
 * They live in the graph's arena. */
#pragma once

#include "plan/graph.h"

typedef enum ort_memo_topic {
    ORTHANT_MEMO_ANCESTORS,
    ORTHANT_MEMO_OFFSETS,
    ORTHANT_MEMO_GUARD_FAULT,
    ORTHANT_MEMO_GUARD_REQUIRED,
    ORTHANT_MEMO_DICT_KEY,
    ORTHANT_MEMO_STREAM,
    ORTHANT_MEMO_PLACES_CHECKED,
} ort_memo_topic;

typedef struct ort_memo_key {
    ort_memo_topic topic;
    const void *a, *b;
    uint64_t number;
} ort_memo_key;

typedef union ort_memo_value {
    ort_node *node;
    size_t number;
} ort_memo_value;

/* Where the answer for this key is kept. It starts as zeros, and never moves. */
ort_memo_value *ort_memo_at(ort_graph *g, ort_memo_key key);
