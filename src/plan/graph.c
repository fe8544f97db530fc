#include "plan/graph.h"

#include <string.h>

#include "base/limits.h"
#include "lang/source.h"

enum { MAX_EFFORT = 40 * ORTHANT_MAX_OPERATIONS };

static const char too_large_hint[] = "loop over data rather than constants, or split the query in two";

void ort_graph_refuse_limit(ort_graph *g, const char *hint, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g->past_limit = true;
    ort_source_refuse(g->source, g->trap, g->at, hint, format, args);
}

void ort_graph_spend(ort_graph *g, uint64_t steps) {
    if ((g->effort += steps) > MAX_EFFORT)
        ort_graph_refuse_limit(g, too_large_hint, "the query, unrolled, is past the limit of %d steps to compile",
                               MAX_EFFORT);
}

void *ort_graph_allocate(ort_graph *g, size_t size) {
    ort_graph_spend(g, size / 24);
    return ort_trap_memory(g->trap, ort_arena_zeroed(g->arena, size));
}

static uint64_t hash_of(const ort_node *node) {
    uint64_t hash = ort_hash_mix((uint64_t)node->op << 8 | node->type << 4 | node->reach, (uint64_t)node->value.i);
    hash = ort_hash_mix(ort_hash_mix(hash, (uintptr_t)node->domain), (uintptr_t)node->pool);
    for (int i = 0; i < ORTHANT_MAX_OPERANDS; i++) hash = ort_hash_mix(hash, (uintptr_t)node->args[i]);
    return hash;
}

ort_node *ort_graph_find(ort_graph *g, const ort_node *model) {
    ort_graph_spend(g, 1);
    uint64_t hash = hash_of(model);
    ort_node *node;
    for (size_t probe = 0; (node = (ort_node *)ort_hashset_next(&g->nodes, hash, &probe));)
        if (node->op == model->op && node->type == model->type && node->reach == model->reach &&
            node->domain == model->domain && node->pool == model->pool && node->value.i == model->value.i &&
            memcmp(node->args, model->args, sizeof node->args) == 0)
            break;
    return node;
}

/* Jumps have the lengths of a skew-binary list, so a search for an ancestor takes logarithmic time. */
static void link_domain(ort_node *domain) {
    ort_node *parent = domain->domain;
    domain->base = domain->op == ORTHANT_FILTER && parent ? parent->base : domain;
    domain->jump = parent ? parent : domain;
    if (!parent) return;
    domain->level = parent->level + 1;
    const ort_node *far = parent->jump;
    if (parent->level - far->level == far->level - far->jump->level) domain->jump = far->jump;
}

static void describe_positions(ort_node *positions) {
    const ort_node *inner = positions->args[0], *outer = positions->args[1];
    bool is_gathered = positions->op == ORTHANT_GATHER && inner && outer;
    positions->parts = is_gathered ? ORTHANT_MIN(inner->parts + outer->parts, 255U) : 1;
    positions->lifts = is_gathered ? inner->lifts && outer->lifts : positions->op == ORTHANT_PARENT;
}

ort_node *ort_graph_node(ort_graph *g, const ort_node *model) {
    ort_node *node = ort_graph_find(g, model);
    if (node) return node;
    if (g->nodes.count >= ORTHANT_MAX_OPERATIONS)
        ort_graph_refuse_limit(g, too_large_hint, "the query, unrolled, is past the limit of %d operations",
                               ORTHANT_MAX_OPERATIONS);
    node = ort_graph_allocate(g, sizeof *node);
    *node = (ort_node){model->op,   model->type,           model->reach, model->domain,
                       model->pool, .value = model->value, .at = g->at};
    memcpy(node->args, model->args, sizeof node->args);
    node->id = (unsigned)g->nodes.count;
    if (ort_is_domain(node)) link_domain(node);
    else if (node->type == ORTHANT_INDEX) describe_positions(node);
    const ort_node *needs[] = {node->domain, node->pool, node->args[0], node->args[1], node->args[2], node->args[3]};
    for (size_t i = 0; i < ORTHANT_COUNT(needs); i++)
        if (needs[i]) node->chain = ORTHANT_MAX(node->chain, needs[i]->chain + 1);
    for (size_t i = 0; i < ORTHANT_COUNT(needs); i++) node->spans |= needs[i] ? needs[i]->spans : 0;
    if (ort_is_map(node) && (node->axis = ort_common_axis(node->args))) node->steps = node->axis->steps;
    if (node->chain > ORTHANT_MAX_CHAIN)
        ort_graph_refuse_limit(g, too_large_hint,
                               "this is past the limit of %d operations that each need the one before",
                               ORTHANT_MAX_CHAIN);
    return ort_trap_memory(g->trap, ort_hashset_add(&g->nodes, hash_of(node), (uintptr_t)node) ? node : NULL);
}

ort_node *ort_constant(ort_graph *g, ort_type type, ort_scalar value) {
    return ort_graph_node(g, &(ort_node){ORTHANT_CONSTANT, type, .value = value});
}

ort_node *ort_int(ort_graph *g, int64_t value) { return ort_constant(g, ORTHANT_INT, (ort_scalar){.i = value}); }
ort_node *ort_float(ort_graph *g, double value) { return ort_constant(g, ORTHANT_FLOAT, (ort_scalar){.f = value}); }
ort_node *ort_bool(ort_graph *g, bool value) { return ort_constant(g, ORTHANT_BOOL, (ort_scalar){.i = value}); }
