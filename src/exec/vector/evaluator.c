#include "exec/vector/evaluator.h"

#include <stdlib.h>
#include <string.h>

#include "exec/vector/collector.h"

enum { MOST_BATCH_BYTES = 16 << 20, LONG_LIST = 4 };

void ort_evaluator_init(ort_evaluator *e, ort_feed *feed) {
    const ort_program *program = feed->program;
    *e = (ort_evaluator){program, ort_kernels_best(), &feed->trap, &feed->pruner, &feed->leaf, &feed->arena};
    e->slots = ort_trap_memory(e->trap, ort_arena_zeroed(e->lasting, program->node_count * sizeof *e->slots));
    ort_plan_tiles(e);
    e->collector = ort_collector_open(e);
}

void ort_evaluator_free(ort_evaluator *e) {
    ort_collector_close(e->collector);
    ort_arena_free(&e->arena);
}

void ort_begin_batch(ort_evaluator *e, size_t first, size_t rows) {
    e->first = first;
    e->rows = rows;
    e->batch++;
    ort_arena_reset(&e->arena);
    if (e->collector) ort_collector_begin_batch(e->collector);
}

void *ort_batch_memory(ort_evaluator *e, size_t count, ort_type type) {
    size_t size = count * ort_type_size(type);
    if (e->arena.total + size > MOST_BATCH_BYTES && e->rows > 1) {
        e->wants_fewer_rows = true;
        ort_trap_raise(e->trap, ORTHANT_NO_MEMORY);
    }
    return ort_trap_memory(e->trap, ort_arena_vector(&e->arena, size));
}

const void *ort_vector_of(ort_evaluator *e, const ort_node *node, size_t count) {
    if (!ort_is_constant(node)) return ort_values_of(e, node);
    void *out = ort_batch_memory(e, count, node->type);
    e->kernels->broadcast(count, node->type, node->value, out);
    return out;
}

ort_verdict ort_truth_of(ort_evaluator *e, const ort_node *mask, size_t count) {
    if (ort_is_constant(mask)) return mask->value.i ? ORTHANT_ALWAYS : ORTHANT_NEVER;
    ort_verdict requested = ort_prune_truth(e->pruner, mask);
    if (requested != ORTHANT_UNKNOWN) return requested;
    const uint8_t *truths = ort_values_of(e, mask);
    return memchr(truths, !*truths, count) ? ORTHANT_UNKNOWN : *truths ? ORTHANT_ALWAYS : ORTHANT_NEVER;
}

static int32_t last_in(ort_evaluator *e, const ort_node *pool) {
    return (int32_t)ORTHANT_MAX(ort_size_of(e, pool), 1) - 1;
}

static const void *count_from(ort_evaluator *e, uint64_t first, size_t n) {
    uint64_t *out = ort_batch_memory(e, n, ORTHANT_INT);
    for (size_t i = 0; i < n; i++) out[i] = first + i;
    return out;
}

static const void *states(ort_evaluator *e, const ort_node *node, size_t n) {
    size_t stream = (size_t)node->value.i;
    const uint8_t *stored = ort_leaf_get(e->leaf, stream)->values.states;
    int64_t *out = ort_batch_memory(e, n, ORTHANT_INT);
    if (!stored) return memset(out, 0, n * sizeof *out);
    e->kernels->load(n, ORTHANT_DTYPE_UINT8, stored + ort_leaf_position(e->leaf, stream, e->first), NULL, ORTHANT_INT,
                     out);
    return out;
}

static const void *parents(ort_evaluator *e, const ort_node *node, size_t n) {
    const ort_node *domain = node->domain;
    size_t above = ort_size_of(e, domain->domain);
    ort_slot_of(e, node)->is_identity = domain->op == ORTHANT_FILTER && n == above;
    if (domain->op == ORTHANT_FILTER) return ort_kept_by(e, domain);
    int32_t *out = ort_batch_memory(e, n, ORTHANT_INDEX);
    e->kernels->owners(above, ort_offsets_of(e, domain), out);
    return out;
}

static const void *span(ort_evaluator *e, const ort_node *node, size_t n) {
    size_t above = ort_size_of(e, node->domain->domain);
    const int64_t *starts = ort_vector_of(e, node->args[0], above);
    int32_t *out = ort_batch_memory(e, n, ORTHANT_INDEX);
    e->kernels->spans(above, ort_offsets_of(e, node->domain), starts, out);
    if (node->pool) e->kernels->clamp(n, last_in(e, node->pool), out);
    return out;
}

static const void *reduce(ort_evaluator *e, const ort_node *node, size_t n) {
    size_t items = ort_size_of(e, node->args[1]->domain);
    const void *values = ort_vector_of(e, node->args[0], items);
    bool largest = node->value.i == ORTHANT_REDUCE_FARGMAX;
    if ((largest || node->value.i == ORTHANT_REDUCE_FARGMIN) && node->args[1]->op == ORTHANT_PARENT &&
        items > LONG_LIST * n) {
        int32_t *out = ort_batch_memory(e, n, ORTHANT_INDEX);
        e->kernels->best_floats(n, ort_offsets_of(e, node->args[1]->domain), values, largest, out);
        return out;
    }
    const ort_slot *owners = ort_computed(e, node->args[1]);
    bool takes_first = node->value.i == ORTHANT_REDUCE_FIRST || node->value.i == ORTHANT_REDUCE_FIRST_BOOL;
    if (takes_first && owners->is_identity) return values;
    void *out = ort_batch_memory(e, n, node->type);
    e->kernels->reduce[node->value.i](items, values, owners->data, n, out);
    return out;
}

static const void *four_vectors(ort_evaluator *e, const ort_node *node, size_t n) {
    const double *parts[4];
    for (int i = 0; i < 4; i++) parts[i] = ort_vector_of(e, node->args[i], n);
    double *out = ort_batch_memory(e, 4 * n, ORTHANT_FLOAT);
    e->kernels->interleave(n, parts, out);
    return out;
}

static const void *compute_vector(ort_evaluator *e, const ort_node *node, size_t n) {
    void *out;
    switch (node->op) {
    case ORTHANT_STATE: return states(e, node, n);
    case ORTHANT_ROW_NUMBER: return count_from(e, e->pruner->orthant->box.start[0] + e->first, n);
    case ORTHANT_PLACE: return count_from(e, 0, n);
    case ORTHANT_PARENT: return parents(e, node, n);
    case ORTHANT_SPAN: return span(e, node, n);
    case ORTHANT_COMBINATION: return ort_compute_combination(e, node, n);
    case ORTHANT_SORT: return ort_compute_sort(e, node, n);
    case ORTHANT_CHAIN:
    case ORTHANT_CHAIN_LENGTH: return ort_compute_chain(e, node, n);
    case ORTHANT_OFFSETS: return ort_offsets_of(e, node->pool);
    case ORTHANT_REDUCE: return reduce(e, node, n);
    case ORTHANT_POSITION:
        e->kernels->positions(n, ort_vector_of(e, node->args[0], n), last_in(e, node->pool),
                              out = ort_batch_memory(e, n, node->type));
        return out;
    case ORTHANT_FOUR_VECTORS: return four_vectors(e, node, n);
    case ORTHANT_CELL_AT:
        ort_join_positions(&e->leaf->joins, &e->program->streams[node->value.i], n, ort_vector_of(e, node->args[0], n),
                           out = ort_batch_memory(e, n, node->type));
        return out;
    case ORTHANT_COUNT_OF:
        e->kernels->counts(n, ort_values_of(e, node->args[0]), out = ort_batch_memory(e, n, node->type));
        return out;
    case ORTHANT_NEST:
        e->kernels->gather(n + 1, node->type, ort_values_of(e, node->args[0]), ort_values_of(e, node->args[1]),
                           out = ort_batch_memory(e, n + 1, node->type));
        return out;
    default: return ort_compute_elementwise(e, node, n);
    }
}

void ort_compute(ort_evaluator *e, const ort_node *node) {
    /* A position in an empty pool is 0, and finds this. */
    static const int64_t nothing[1 + ORTHANT_PADDING / sizeof(int64_t)];
    ort_slot *slot = ort_slot_of(e, node);
    slot->is_identity = false;
    if (ort_is_domain(node)) {
        ort_compute_domain(e, node);
    } else {
        size_t n = ort_size_of(e, node->domain);
        slot->data = n ? compute_vector(e, node, n) : nothing;
        if (n && e->collector) ort_collector_note(e->collector, node);
    }
    slot->batch = e->batch;
}
