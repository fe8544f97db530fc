/* A tuple is found a member at a time: the ranks of its start and of its next member make one int, whose rank is that
 * of the longer start. prune/tags/formula.c takes that apart again. */
#include "compile/operations.h"

#include <stdlib.h>

enum { FEWEST_SCALARS = 8, FEWEST_TUPLES = 24 };

typedef struct ranking {
    ort_node *rank;    /* of the key among the distinct constants, or -1 */
    ort_scalar *ranks; /* of each constant */
    size_t distinct;
} ranking;

static size_t width_of(ort_val key) { return ort_is_scalar(key) ? 1 : key->count; }
static ort_val member_of(ort_val key, size_t i) { return ort_is_scalar(key) ? key : key->items[i]; }

static bool suits(ort_val key, ort_val *items, size_t count, size_t stride) {
    if (ort_is_scalar(key) ? count < FEWEST_SCALARS : !ort_is_unrolled(key) || !key->count || count < FEWEST_TUPLES)
        return false;
    for (size_t m = 0; m < width_of(key); m++) {
        ort_val member = member_of(key, m);
        if (!ort_is_scalar(member) || member->untyped || member->clock ||
            (member->node->type != ORTHANT_INT && member->node->type != ORTHANT_STR))
            return false;
        for (size_t i = 0; i < count; i++) {
            ort_val item = items[i * stride];
            if (item->kind != key->kind || item->fault || width_of(item) != width_of(key)) return false;
            item = member_of(item, m);
            if (!ort_is_known(item) || item->untyped || item->node->type != member->node->type) return false;
        }
    }
    return true;
}

/* Turns the constants into their ranks. */
static ranking rank_among(ort_compiler *c, ort_node *key, ort_scalar *constants, size_t count) {
    ort_lookup_table *table = ort_graph_allocate(&c->graph, sizeof *table + count * sizeof *constants);
    ort_scalar *sorted = table->items;
    for (size_t i = 0; i < count; i++) sorted[i] = constants[i];
    qsort(sorted, count, sizeof *sorted, ort_by_bits);
    table->count = 1;
    for (size_t i = 1; i < count; i++)
        if (sorted[i].i != sorted[table->count - 1].i) sorted[table->count++] = sorted[i];
    for (size_t i = 0; i < count; i++)
        constants[i].i =
            (ort_scalar *)bsearch(&constants[i], sorted, table->count, sizeof *sorted, ort_by_bits) - sorted;
    return (ranking){MAP(c, ORTHANT_FIND, key, ort_table_node(c, table)), constants, table->count};
}

static ranking rank_member(ort_compiler *c, ort_val key, size_t m, ort_val *items, size_t count, size_t stride) {
    ort_scalar *constants = ort_graph_allocate(&c->graph, count * sizeof *constants);
    for (size_t i = 0; i < count; i++) constants[i] = member_of(items[i * stride], m)->node->value;
    return rank_among(c, member_of(key, m)->node, constants, count);
}

static ranking extend(ort_compiler *c, ranking start, ranking next, size_t count) {
    int64_t base = (int64_t)next.distinct + 1; /* -1 takes a digit too */
    for (size_t i = 0; i < count; i++) start.ranks[i].i = start.ranks[i].i * base + next.ranks[i].i;
    return rank_among(c, MAP(c, ORTHANT_IADD, MAP(c, ORTHANT_IMUL, start.rank, INT(c, base)), next.rank), start.ranks,
                      count);
}

static ort_val is_found(ort_compiler *c, ranking ranked, ort_node *fault) {
    return ort_scalar_value(c, MAP(c, ORTHANT_IGE, ranked.rank, INT(c, 0)), fault);
}

/* As when tuples are compared, a member can fail only if those before it match. Each is also tested by itself, since
 * that is what minima and maxima can decide. */
static ort_val search(ort_compiler *c, ort_val key, ort_val *items, size_t count, size_t stride, ranking *whole) {
    *whole = rank_member(c, key, 0, items, count, stride);
    ort_val found = is_found(c, *whole, member_of(key, 0)->fault), no = ort_bool_value(c, false);
    for (size_t m = 1; m < width_of(key); m++) {
        ranking next = rank_member(c, key, m, items, count, stride);
        *whole = extend(c, *whole, next, count);
        found = ort_choose(c, found, is_found(c, next, key->items[m]->fault), no);
        found = ort_choose(c, found, is_found(c, *whole, NULL), no);
    }
    return found;
}

ort_val ort_is_in_table(ort_compiler *c, ort_val key, ort_val *items, size_t count) {
    return suits(key, items, count, 1) ? search(c, key, items, count, 1, &(ranking){0}) : NULL;
}

ort_val ort_position_in_table(ort_compiler *c, ort_val key, ort_val *items, size_t count, size_t stride) {
    if (!suits(key, items, count, stride)) return NULL;
    ranking whole;
    ort_val found = search(c, key, items, count, stride, &whole), *positions = ort_values_make(c, whole.distinct + 1);
    positions[0] = ort_scalar_value(c, INT(c, -1), NULL);
    for (size_t i = count; i--;) positions[whole.ranks[i].i + 1] = ort_scalar_value(c, INT(c, (int64_t)i), NULL);
    return ort_taint(c, ort_pick(c, positions, whole.distinct + 1, MAP(c, ORTHANT_IADD, whole.rank, INT(c, 1))),
                     found->fault);
}
