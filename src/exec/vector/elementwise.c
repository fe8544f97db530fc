/* Maps, columns and gathers. A node with one user is not kept whole: its user computes it a tile at a time,
 * so that a chain of operations stays in the first cache however many items the batch has. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "exec/vector/collector.h"

enum { TILE_BYTES = ORTHANT_TILE * sizeof(ort_scalar) + ORTHANT_PADDING };

bool ort_is_elementwise(const ort_node *node) {
    return ort_is_map(node) || node->op == ORTHANT_COLUMN || node->op == ORTHANT_GATHER ||
           node->op == ORTHANT_GATHER_SUM || node->op == ORTHANT_MASS_OF_SUM;
}

bool ort_is_lazy(const ort_node *node) {
    return node->op == ORTHANT_AND || node->op == ORTHANT_OR || node->op == ORTHANT_SELECT ||
           node->op == ORTHANT_SELECT_BOOL;
}

static bool is_cut(const ort_node *node) { return ort_is_cut(node->op) && ort_is_constant(node->args[1]); }

void ort_plan_tiles(ort_evaluator *e) {
    const ort_program *program = e->program;
    e->tiles = ort_trap_memory(
        e->trap, ort_arena_vector(e->lasting, (size_t)(ORTHANT_DEEPEST_CHAIN + 2) * ORTHANT_MAX_OPERANDS * TILE_BYTES));
    uint8_t *depths = ort_trap_memory(e->trap, ort_arena_zeroed(&e->arena, program->node_count));
    const ort_node **angles =
        ort_trap_memory(e->trap, ort_arena_zeroed(&e->arena, program->node_count * sizeof(void *)));
    for (size_t i = 0; i < program->node_count; i++) {
        const ort_node *node = program->nodes[i];
        if (node->op != ORTHANT_SIN && node->op != ORTHANT_COS) continue;
        const ort_node **other = &angles[node->args[0]->slot];
        if (*other && !ort_is_constant(node->args[0])) e->slots[i].twin = *other, ort_slot_of(e, *other)->twin = node;
        *other = node;
    }
    for (size_t i = 0; i < program->node_count; i++) {
        const ort_node *node = program->nodes[i];
        if (!ort_is_elementwise(node) || ort_is_lazy(node) || is_cut(node) || e->slots[i].twin ||
            node->type == ORTHANT_INDEX)
            continue;
        unsigned depth = 1;
        for (int k = 0; ort_is_map(node) && k < ort_ops[node->op].operands; k++)
            depth = ORTHANT_MAX(depth, depths[node->args[k]->slot] + 1U);
        e->slots[i].is_inlined = node->op == ORTHANT_COLUMN || (node->uses == 1 && depth <= ORTHANT_DEEPEST_CHAIN);
        depths[i] = e->slots[i].is_inlined ? (uint8_t)depth : 0;
    }
}

static bool is_pending(const ort_evaluator *e, const ort_node *node) {
    return ort_slot_of(e, node)->is_inlined && !ort_is_computed(e, node);
}

/* A gather takes a column's values straight from the decoded chunk. */
static bool gathers_from_chunk(ort_evaluator *e, const ort_node *source) {
    return source->op == ORTHANT_COLUMN && ort_size_of(e, source->domain);
}

static void prepare(ort_evaluator *e, const ort_node *node);

static void prepare_operand(ort_evaluator *e, const ort_node *operand) {
    if (is_pending(e, operand)) prepare(e, operand);
    else if (!ort_is_constant(operand)) ort_computed(e, operand);
}

/* Computes all that the tiles need whole, so that making them comes back here for nothing. */
static void prepare(ort_evaluator *e, const ort_node *node) {
    if (node->op == ORTHANT_COLUMN) ort_leaf_get(e->leaf, (size_t)node->value.i);
    for (int i = 0; i < ORTHANT_MAX_OPERANDS && node->args[i]; i++) {
        if (ort_is_map(node)) prepare_operand(e, node->args[i]);
        else if (!i && node->op == ORTHANT_GATHER && gathers_from_chunk(e, node->args[0])) prepare(e, node->args[0]);
        else ort_computed(e, node->args[i]);
    }
}

static const void *from_chunk(ort_evaluator *e, const ort_node *column, const int32_t *at, size_t start, size_t n,
                              void *room) {
    size_t stream = (size_t)column->value.i;
    const ort_values *values = &e->leaf->streams[stream].values;
    size_t size = ort_dtype_size(values->dtype);
    const uint8_t *first =
        (const uint8_t *)values->data + (ort_leaf_position(e->leaf, stream, e->first) + start) * size;
    bool as_it_is = size == ort_type_size(column->type);
    int64_t base = e->leaf->streams[stream].base;
    if (as_it_is && at) e->kernels->gather(n, column->type, first, at, room);
    if (!as_it_is) e->kernels->load(n, values->dtype, first, at, column->type, room);
    const void *found = as_it_is && !at ? first : room;
    if (!base) return found;
    for (size_t i = 0; i < n; i++) ((int64_t *)room)[i] = ((const int64_t *)found)[i] + base;
    return room;
}

const float *ort_narrow_values_of(ort_evaluator *e, const ort_node *node, size_t n) {
    const ort_node *column = node->op == ORTHANT_GATHER ? node->args[0] : node;
    if (column->op != ORTHANT_COLUMN || !ort_size_of(e, column->domain)) return NULL;
    const ort_values *values = &ort_leaf_get(e->leaf, (size_t)column->value.i)->values;
    if (values->dtype != ORTHANT_DTYPE_FLOAT32) return NULL;
    const float *all = (const float *)values->data + ort_leaf_position(e->leaf, (size_t)column->value.i, e->first);
    if (column == node || ort_computed(e, node->args[1])->is_identity) return all;
    if (ort_is_computed(e, node) || node->uses > 1) return NULL;
    float *some = ort_batch_memory(e, n, ORTHANT_INDEX);
    e->kernels->gather(n, ORTHANT_INDEX, all, ort_values_of(e, node->args[1]), some);
    return some;
}

/* The largest float32 that is below `limit`, or with `or_equal` not above it. */
static float narrow_limit(double limit, bool or_equal) {
    float narrow = (float)limit;
    return narrow < limit || (or_equal && narrow == limit) ? narrow : nextafterf(narrow, -INFINITY);
}

/* A cut on a float32 column, or an upper one on its magnitude, needs no float64. NULL for anything else. */
static const void *narrow_cut(ort_evaluator *e, const ort_node *node, size_t n) {
    if (!is_cut(node) || !(fabs(node->args[1]->value.f) < FLT_MAX)) return NULL;
    bool upper = ort_is_upper_cut(node->op), folded = upper && node->args[0]->op == ORTHANT_FABS;
    const float *x = ort_narrow_values_of(e, folded ? node->args[0]->args[0] : node->args[0], n);
    if (!x) return NULL;
    float limit = narrow_limit(upper ? node->args[1]->value.f : -node->args[1]->value.f,
                               node->op == ORTHANT_FLE || node->op == ORTHANT_FGE);
    uint8_t *out = ort_batch_memory(e, n, ORTHANT_BOOL);
    e->kernels->within(n, x, upper && !folded ? -INFINITY : -limit, upper ? limit : INFINITY, out);
    return out;
}

/* The same for a difference, such as an anomaly, that only the cut needs and that has a float32 column on one side. */
static const void *difference_cut(ort_evaluator *e, const ort_node *node, size_t n) {
    if (!is_cut(node) || !isfinite(node->args[1]->value.f) || !is_pending(e, node->args[0])) return NULL;
    bool upper = ort_is_upper_cut(node->op), folded = upper && node->args[0]->op == ORTHANT_FABS;
    const ort_node *difference = folded ? node->args[0]->args[0] : node->args[0];
    if (difference->op != ORTHANT_FSUB || !is_pending(e, difference)) return NULL;
    double limit = upper ? node->args[1]->value.f : -node->args[1]->value.f;
    if (node->op == ORTHANT_FLT || node->op == ORTHANT_FGT) limit = nextafter(limit, -INFINITY);
    double low = upper && !folded ? -INFINITY : -limit, high = upper ? limit : INFINITY;
    for (int side = 0; side < 2; side++) {
        const ort_node *other = difference->args[!side];
        const float *x = ort_is_constant(other) ? NULL : ort_narrow_values_of(e, difference->args[side], n);
        if (!x) continue;
        uint8_t *out = ort_batch_memory(e, n, ORTHANT_BOOL);
        e->kernels->difference_within(n, x, ort_values_of(e, other), side ? -high : low, side ? -low : high, out);
        return out;
    }
    return NULL;
}

static const void *gather_tile(ort_evaluator *e, const ort_node *node, size_t start, size_t n, void *room) {
    const ort_node *source = node->args[0];
    const ort_slot *positions = ort_slot_of(e, node->args[1]);
    const int32_t *at = positions->is_identity ? NULL : (const int32_t *)positions->data + start;
    if (gathers_from_chunk(e, source)) return from_chunk(e, source, at, at ? 0 : start, n, room);
    const uint8_t *values = ort_slot_of(e, source)->data;
    if (!at) return values + start * ort_type_size(node->type);
    e->kernels->gather(n, node->type, values, at, room);
    return room;
}

static const void *make_tile(ort_evaluator *e, const ort_node *node, size_t start, size_t n, void *room,
                             uint8_t *spare);

static const void *operand_tile(ort_evaluator *e, const ort_node *operand, size_t start, size_t n, uint8_t **spare) {
    bool constant = ort_is_constant(operand);
    if (!constant && !is_pending(e, operand))
        return (const uint8_t *)ort_slot_of(e, operand)->data + start * ort_type_size(operand->type);
    uint8_t *room = *spare;
    *spare += TILE_BYTES;
    if (!constant) return make_tile(e, operand, start, n, room, *spare);
    e->kernels->broadcast(n, operand->type, operand->value, room);
    return room;
}

/* Gives the elements from `start`: in `room`, unless they lie somewhere already. */
static const void *make_tile(ort_evaluator *e, const ort_node *node, size_t start, size_t n, void *room,
                             uint8_t *spare) {
    if (node->op == ORTHANT_COLUMN) return from_chunk(e, node, NULL, start, n, room);
    if (node->op == ORTHANT_GATHER) return gather_tile(e, node, start, n, room);
    if (!ort_is_map(node)) {
        const int32_t *at[ORTHANT_MAX_OPERANDS];
        int terms = node->args[3] ? 3 : 2;
        for (int i = 0; i < terms; i++) at[i] = (const int32_t *)ort_slot_of(e, node->args[i + 1])->data + start;
        (node->op == ORTHANT_GATHER_SUM ? e->kernels->gather_sum : e->kernels->mass_of_sum)(
            n, ort_slot_of(e, node->args[0])->data, at, terms, room);
        return room;
    }
    int count = ort_ops[node->op].operands;
    ort_map_kernel with_constant = ort_is_constant(node->args[count - 1]) ? e->kernels->map_constant[node->op] : NULL;
    const void *operands[ORTHANT_MAX_OPERANDS];
    for (int i = 0; i < count; i++)
        operands[i] =
            with_constant && i == count - 1 ? &node->args[i]->value : operand_tile(e, node->args[i], start, n, &spare);
    (with_constant ? with_constant : e->kernels->map[node->op])(n, room, operands);
    return room;
}

/* The operand that is the answer for every item, if the first one decides that. */
static const void *shortcut(ort_evaluator *e, const ort_node *node, size_t n) {
    ort_verdict test = ort_truth_of(e, node->args[0], n);
    if (test == ORTHANT_UNKNOWN) return NULL;
    if (node->args[2]) return ort_vector_of(e, node->args[test == ORTHANT_ALWAYS ? 1 : 2], n);
    if ((test == ORTHANT_ALWAYS) == (node->op == ORTHANT_AND)) return ort_vector_of(e, node->args[1], n);
    return memset(ort_batch_memory(e, n, ORTHANT_BOOL), test == ORTHANT_ALWAYS, n);
}

static const void *with_twin(ort_evaluator *e, const ort_node *node, size_t n) {
    prepare(e, node);
    double *own = ort_batch_memory(e, n, ORTHANT_FLOAT), *other = ort_batch_memory(e, n, ORTHANT_FLOAT);
    double *sines = node->op == ORTHANT_SIN ? own : other, *cosines = node->op == ORTHANT_SIN ? other : own;
    for (size_t start = 0; start < n; start += ORTHANT_TILE) {
        size_t count = ORTHANT_MIN(n - start, (size_t)ORTHANT_TILE);
        e->kernels->sine_and_cosine(count, operand_tile(e, node->args[0], start, count, &(uint8_t *){e->tiles}),
                                    sines + start, cosines + start);
    }
    const ort_node *twin = ort_slot_of(e, node)->twin;
    if (e->collector && !ort_is_computed(e, twin)) ort_collector_note(e->collector, twin);
    ort_slot_of(e, twin)->data = other;
    ort_slot_of(e, twin)->batch = e->batch;
    return own;
}

const void *ort_compute_elementwise(ort_evaluator *e, const ort_node *node, size_t n) {
    if (ort_slot_of(e, node)->twin) return with_twin(e, node, n);
    const void *decided = ort_is_lazy(node) ? shortcut(e, node, n) : narrow_cut(e, node, n);
    if (decided || (decided = difference_cut(e, node, n))) return decided;
    prepare(e, node);
    if (node->op == ORTHANT_GATHER && node->type == ORTHANT_INDEX)
        ort_slot_of(e, node)->is_identity =
            ort_slot_of(e, node->args[0])->is_identity && ort_slot_of(e, node->args[1])->is_identity;
    size_t size = ort_type_size(node->type);
    uint8_t *out = ort_batch_memory(e, n, node->type);
    if (!ort_is_map(node)) return make_tile(e, node, 0, n, out, NULL);
    for (size_t start = 0; start < n; start += ORTHANT_TILE)
        make_tile(e, node, start, ORTHANT_MIN(n - start, (size_t)ORTHANT_TILE), out + start * size, e->tiles);
    return out;
}
