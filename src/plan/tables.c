/* What changes along one dimension of a grid only is computed here, once for each step: cos(radians(lat)) for
 * each latitude, and time.month for each time. */
#include "base/limits.h"
#include "plan/graph.h"

enum { BLOCK = 256 };

static void compute_table(const ort_node *node, uint8_t *out) {
    const ort_kernels *kernels = ort_kernels_best();
    ort_scalar constants[ORTHANT_MAX_OPERANDS][BLOCK];
    const void *operands[ORTHANT_MAX_OPERANDS];
    for (size_t start = 0; start < node->steps; start += BLOCK) {
        for (int i = 0; i < ort_ops[node->op].operands; i++) {
            const ort_node *arg = node->args[i];
            if (ort_is_constant(arg) && !start) kernels->broadcast(BLOCK, arg->type, arg->value, constants[i]);
            operands[i] = ort_is_constant(arg) ? (const void *)constants[i]
                                               : (const uint8_t *)arg->table + start * ort_type_size(arg->type);
        }
        kernels->map[node->op](ORTHANT_MIN(node->steps - start, (size_t)BLOCK), out + start * ort_type_size(node->type),
                               operands);
    }
}

const void *ort_table_along(ort_graph *g, ort_node *node) {
    if (ort_is_constant(node)) return &node->value;
    if (node->table) return node->table;
    for (int i = 0; i < ORTHANT_MAX_OPERANDS && node->args[i]; i++) ort_table_along(g, node->args[i]);
    size_t size = node->steps * ort_type_size(node->type);
    if ((g->table_bytes += size) > ORTHANT_MAX_TABLE_BYTES)
        ort_graph_refuse_limit(g, "split the query in two", "work on the coordinates is past the limit of %d MB",
                               ORTHANT_MAX_TABLE_BYTES >> 20);
    void *table = ort_trap_memory(g->trap, ort_arena_vector(g->arena, size));
    for (size_t i = 0; node->op == ORTHANT_AXIS && i < node->steps; i++) ((int64_t *)table)[i] = (int64_t)i;
    if (node->op != ORTHANT_AXIS) compute_table(node, table);
    return node->table = table;
}

const ort_node *ort_common_axis(ort_node *const *operands) {
    const ort_node *axis = NULL;
    for (int i = 0; i < ORTHANT_MAX_OPERANDS && operands[i]; i++) {
        if (ort_is_constant(operands[i])) continue;
        if (!operands[i]->axis || (axis && operands[i]->axis != axis)) return NULL;
        axis = operands[i]->axis;
    }
    return axis;
}
