/* evaluator.h: computes a program's nodes for one batch of rows, each when it is first needed. What no item
 * needs is never computed, and its columns are never read. For one thread.
 *
 * Vectors are padded, and live until the next batch or collection (see collector.h). Failures raise on the trap. */
#pragma once

#include "exec/backend.h"

enum {
    ORTHANT_TILE = 512, /* elements that a chain of element-wise work takes at a time, to stay in the first cache */
    ORTHANT_DEEPEST_CHAIN = 8,
};

typedef struct ort_slot {
    uint64_t batch;   /* the batch that `data` is for */
    const void *data; /* of an expansion: its offsets */
    size_t size;      /* of a domain */
    bool is_identity; /* of positions that move nothing */
    uint64_t clean_batch;
    bool is_clean;
    bool is_inlined;      /* computed a tile at a time by its user, and never kept whole */
    const ort_node *twin; /* the cosine of a sine, and the reverse */
    struct ort_patterns *patterns;
} ort_slot;

typedef struct ort_collector ort_collector;

typedef struct ort_evaluator {
    const ort_program *program;
    const ort_kernels *kernels;
    ort_trap *trap; /* these four are the feed's */
    ort_pruner *pruner;
    ort_leaf *leaf;
    ort_arena *lasting;
    size_t first, rows; /* of the batch, within the leaf */
    uint64_t batch;
    bool wants_fewer_rows; /* why the trap was raised */
    ort_slot *slots;
    ort_arena arena;          /* of the batch */
    ort_collector *collector; /* NULL for a small plan */
    uint8_t *tiles;
    const int32_t *counting; /* 0, 1, 2, ... */
    size_t counted;
} ort_evaluator;

void ort_evaluator_init(ort_evaluator *e, ort_feed *feed);
void ort_evaluator_free(ort_evaluator *e);
void ort_begin_batch(ort_evaluator *e, size_t first, size_t rows);

void *ort_batch_memory(ort_evaluator *e, size_t count, ort_type type);
void ort_compute(ort_evaluator *e, const ort_node *node);

static inline ort_slot *ort_slot_of(const ort_evaluator *e, const ort_node *node) { return &e->slots[node->slot]; }
static inline bool ort_is_computed(const ort_evaluator *e, const ort_node *node) {
    return ort_slot_of(e, node)->batch == e->batch;
}

static inline const ort_slot *ort_computed(ort_evaluator *e, const ort_node *node) {
    if (!ort_is_computed(e, node)) ort_compute(e, node);
    return ort_slot_of(e, node);
}

static inline size_t ort_size_of(ort_evaluator *e, const ort_node *domain) { return ort_computed(e, domain)->size; }
/* Computes the node if need be. It must not be a constant. */
static inline const void *ort_values_of(ort_evaluator *e, const ort_node *node) { return ort_computed(e, node)->data; }
/* Like ort_values_of, but a constant is repeated `count` times. */
const void *ort_vector_of(ort_evaluator *e, const ort_node *node, size_t count);
/* Whether the mask is true for all of its `count` items, for none, or for some. */
ort_verdict ort_truth_of(ort_evaluator *e, const ort_node *mask, size_t count);

/* elementwise.c: maps, columns and gathers. `n` is not 0. */
bool ort_is_elementwise(const ort_node *node);
bool ort_is_lazy(const ort_node *node); /* it looks at its first operand before it asks for the others */
void ort_plan_tiles(ort_evaluator *e);
const void *ort_compute_elementwise(ort_evaluator *e, const ort_node *node, size_t n);

/* The values as float32, if they are a column that is stored so, or some of one; else NULL. */
const float *ort_narrow_values_of(ort_evaluator *e, const ort_node *node, size_t n);

/* domains.c */
void ort_compute_domain(ort_evaluator *e, const ort_node *domain);
const int32_t *ort_kept_by(ort_evaluator *e, const ort_node *filter);
const int32_t *ort_offsets_of(ort_evaluator *e, const ort_node *domain);
/* The row, within the batch, that an item belongs to. */
size_t ort_row_of(ort_evaluator *e, const ort_node *domain, size_t item);

/* positions.c: `n` is not 0. */
const void *ort_compute_combination(ort_evaluator *e, const ort_node *node, size_t n);
const void *ort_compute_sort(ort_evaluator *e, const ort_node *node, size_t n);
const void *ort_compute_chain(ort_evaluator *e, const ort_node *node, size_t n);

/* checks.c */
ort_failure ort_first_failure(ort_evaluator *e, const ort_check *const *checks, size_t count);
