/* Positions that take more than one kernel to find: of combinations, of sorted lists, and along chains. */
#include <stdlib.h>
#include <string.h>

#include "exec/vector/evaluator.h"

enum { MOST_PATTERNS = 64, LONGEST_PATTERN = 4096, SHORT_LIST = 32 };

/* One member of every combination, for each length of list up to `count`. Built as such lists turn up. */
typedef struct ort_patterns {
    size_t count;
    const int32_t *by_length[MOST_PATTERNS];
} patterns;

static void write_members(const ort_node *node, size_t length, size_t total, int32_t start, int32_t *out) {
    size_t size = (size_t)node->value.i / 256, member = (size_t)node->value.i % 256;
    int32_t members[ORTHANT_MAX_COMBINATION_SIZE];
    ort_first_combination(members, size);
    for (size_t i = 0; i < total; i++, ort_next_combination(members, size, length)) out[i] = start + members[member];
}

static void extend_patterns(ort_evaluator *e, const ort_node *node, patterns *known, int64_t longest) {
    for (; (int64_t)known->count <= longest && known->count < MOST_PATTERNS; known->count++) {
        int64_t total;
        e->kernels->map[ORTHANT_CHOOSE](1, &total, (const void *[]){&known->count, &(int64_t){node->value.i / 256}});
        if (total > LONGEST_PATTERN) return;
        int32_t *pattern = ort_trap_memory(e->trap, ort_arena_vector(e->lasting, (size_t)total * sizeof *pattern));
        write_members(node, known->count, (size_t)total, 0, pattern);
        known->by_length[known->count] = pattern;
    }
}

const void *ort_compute_combination(ort_evaluator *e, const ort_node *node, size_t n) {
    size_t lists = ort_size_of(e, node->domain->domain);
    const int64_t *starts = ort_vector_of(e, node->args[0], lists), *lengths = ort_vector_of(e, node->args[1], lists);
    const int32_t *offsets = ort_offsets_of(e, node->domain);
    int64_t bits = 0; /* at least the longest, and cheaper to find */
    for (size_t i = 0; i < lists; i++) bits |= lengths[i];
    bits &= INT64_MAX;
    patterns **known = &ort_slot_of(e, node)->patterns;
    if (!*known) *known = ort_trap_memory(e->trap, ort_arena_zeroed(e->lasting, sizeof **known));
    extend_patterns(e, node, *known, bits);
    size_t count = (*known)->count;
    int32_t *out = ort_batch_memory(e, n, ORTHANT_INDEX);
    e->kernels->patterns(lists, offsets, starts, lengths, (*known)->by_length, count, out);
    for (size_t i = 0; bits >= (int64_t)count && i < lists; i++)
        if (lengths[i] >= (int64_t)count)
            write_members(node, (size_t)lengths[i], (size_t)(offsets[i + 1] - offsets[i]), (int32_t)starts[i],
                          out + offsets[i]);
    return out;
}

typedef struct ordering {
    ort_type type;
    const ort_scalar *keys;
    int direction;
} ordering;

static int by_key(const void *first, const void *second, void *context) {
    const ordering *by = context;
    int32_t a = *(const int32_t *)first, b = *(const int32_t *)second;
    int order = by->direction * ort_scalar_compare(by->type, by->keys[a], by->keys[b]);
    return order ? order : (a > b) - (a < b);
}

/* An item moves up for each later one that goes before it, and that one moves down. All the lists of the batch do so
 * together, for one distance after another. Long lists stay as they are. */
static void sort_short(ort_evaluator *e, size_t lists, const int32_t *offsets, const int64_t *ranks, int32_t *out) {
    size_t n = (size_t)offsets[lists], longest = 0;
    int8_t countdown[2 * SHORT_LIST] = {0}, *restrict later = ort_batch_memory(e, n, ORTHANT_BOOL);
    int8_t *restrict moves = memset(ort_batch_memory(e, n, ORTHANT_BOOL), 0, n), *restrict swaps = ort_batch_memory(
                                                                                     e, n, ORTHANT_BOOL);
    for (int i = 0; i < SHORT_LIST; i++) countdown[i] = (int8_t)(SHORT_LIST - 1 - i);
    for (size_t list = 0; list < lists; list++) {
        size_t length = (size_t)(offsets[list + 1] - offsets[list]);
        if (length > SHORT_LIST) {
            memset(later + offsets[list], 0, length);
            continue;
        }
        memcpy(later + offsets[list], countdown + SHORT_LIST - length, SHORT_LIST); /* the next overwrites the excess */
        longest = ORTHANT_MAX(longest, length);
    }
    for (size_t distance = 1; distance < longest; distance++) {
        size_t pairs = n - distance;
        e->kernels->map[ORTHANT_ILT](pairs, swaps, (const void *[]){ranks + distance, ranks});
        for (size_t i = 0; i < pairs; i++) swaps[i] = (int8_t)(swaps[i] & (later[i] >= (int8_t)distance));
        for (size_t i = 0; i < pairs; i++) moves[i] = (int8_t)(moves[i] + swaps[i]);
        for (size_t i = 0; i < pairs; i++) moves[i + distance] = (int8_t)(moves[i + distance] - swaps[i]);
    }
    for (int32_t i = 0; i < (int32_t)n; i++) out[i + moves[i]] = i;
}

const void *ort_compute_sort(ort_evaluator *e, const ort_node *node, size_t n) {
    const int32_t *offsets = ort_values_of(e, node->args[1]);
    ordering by = {node->args[0]->type, ort_vector_of(e, node->args[0], n), node->value.i ? -1 : 1};
    if (by.type != ORTHANT_STR) {
        ort_scalar *ranks = ort_batch_memory(e, n, ORTHANT_INT);
        for (size_t i = 0; i < n; i++) ranks[i].i = ort_rank_of(by.keys[i], by.type == ORTHANT_FLOAT, node->value.i);
        by = (ordering){ORTHANT_INT, ranks, 1};
    }
    int32_t *out = ort_batch_memory(e, n, ORTHANT_INDEX);
    size_t lists = ort_size_of(e, node->args[1]->domain);
    if (by.type == ORTHANT_INT) sort_short(e, lists, offsets, &by.keys->i, out);
    else
        for (size_t i = 0; i < n; i++) out[i] = (int32_t)i;
    for (size_t list = 0, sorted = by.type == ORTHANT_INT ? SHORT_LIST : 1; list < lists; list++) {
        size_t length = (size_t)(offsets[list + 1] - offsets[list]);
        if (length > sorted) qsort_r(out + offsets[list], length, sizeof *out, by_key, &by);
    }
    return out;
}

/* All the chains take each step together, so that no branch depends on the length of one. */
const void *ort_compute_chain(ort_evaluator *e, const ort_node *node, size_t n) {
    bool measuring = node->op == ORTHANT_CHAIN_LENGTH;
    size_t chains = measuring ? n : ort_size_of(e, node->domain->domain), pool = ort_size_of(e, node->pool);
    const int64_t *links = ort_vector_of(e, node->args[0], pool), *starts = ort_vector_of(e, node->args[1], chains);
    const int64_t *lengths = ort_vector_of(e, node->args[2], chains), *firsts = ort_vector_of(e, node->args[3], chains);
    const int32_t *offsets = measuring ? NULL : ort_offsets_of(e, node->domain);
    void *out = ort_batch_memory(e, n, node->type);
    int32_t *going = ort_batch_memory(e, chains, ORTHANT_INDEX), *places = ort_batch_memory(e, chains, ORTHANT_INDEX);
    for (int64_t step = 0; chains; step++) {
        size_t left = 0;
        for (size_t i = 0; i < chains; i++) {
            int32_t chain = step ? going[i] : (int32_t)i;
            int64_t at = step ? links[places[i]] : firsts[i];
            uint64_t position = (uint64_t)starts[chain] + (uint64_t)at;
            if (measuring) ((int64_t *)out)[chain] = step;
            else if (step) ((int32_t *)out)[offsets[chain] + step - 1] = places[i];
            going[left] = chain;
            places[left] = (int32_t)position;
            left += (at >= 0) & (at < lengths[chain]) & (step < lengths[chain]) & (position < pool);
        }
        chains = left;
    }
    return out;
}
