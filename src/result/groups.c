#include "result/groups.h"

#include <string.h>

void ort_groups_set_budget(ort_groups *groups, ort_budget *budget) {
    groups->keys.budget = groups->scratch.budget = budget;
    ort_strings_set_budget(&groups->strings, budget);
}

static uint64_t hash_of(const ort_result_spec *spec, const ort_scalar *key) {
    uint64_t hash = 0;
    for (size_t k = 0; k < spec->key_count; k++)
        hash = ort_hash_mix(hash, spec->keys[k].type == ORTHANT_STR ? ort_string_hash(key[k].s) : (uint64_t)key[k].i);
    return hash;
}

static bool same_key(const ort_result_spec *spec, const ort_scalar *a, const ort_scalar *b) {
    for (size_t k = 0; k < spec->key_count; k++)
        if (a[k].i != b[k].i && (spec->keys[k].type != ORTHANT_STR || ort_string_compare(a[k].s, b[k].s))) return false;
    return true;
}

static uint32_t *slot_for(const ort_groups *groups, const ort_scalar *key) {
    for (size_t at = hash_of(groups->spec, key);; at++) {
        uint32_t *slot = &groups->slots[at & (groups->capacity - 1)];
        if (!*slot || same_key(groups->spec, ort_group_key(groups, *slot), key)) return slot;
    }
}

static void grow(ort_groups *groups, ort_trap *trap) {
    size_t capacity = groups->capacity ? 2 * groups->capacity : 256;
    ort_spill_free(&groups->slots_mapping, groups->slots);
    groups->slots = ort_spill_zeroed(groups->keys.budget, &groups->slots_mapping, capacity * sizeof *groups->slots);
    ort_trap_memory(trap, groups->slots);
    groups->capacity = capacity;
    for (size_t group = 1; group < groups->count; group++)
        *slot_for(groups, ort_group_key(groups, group)) = (uint32_t)group;
}

uint32_t ort_groups_find_one(ort_groups *groups, const ort_scalar *key, ort_trap *trap) {
    const ort_result_spec *spec = groups->spec;
    if (2 * groups->count > groups->capacity) grow(groups, trap);
    uint32_t *slot = slot_for(groups, key);
    if (*slot) return *slot;
    if (groups->count > ORTHANT_MAX_GROUPS)
        ort_trap_raise(trap, ort_fail(trap->err, ORTHANT_INVALID,
                                      "result '%s' is past the limit of %d groups; use a coarser key, or select()",
                                      spec->name, ORTHANT_MAX_GROUPS));
    ort_scalar *kept = ort_trap_memory(trap, ort_buffer_extend(&groups->keys, spec->key_count * sizeof *key));
    for (size_t k = 0; k < spec->key_count; k++) {
        kept[k] = key[k];
        if (spec->keys[k].type == ORTHANT_STR)
            ort_trap_memory(trap, ort_strings_adopt(&groups->strings, &kept[k].s) ? kept : NULL);
    }
    return *slot = (uint32_t)groups->count++;
}

/* Bools have been widened. */
static uint32_t find_row(ort_groups *groups, const ort_vector *keys, size_t row, ort_trap *trap) {
    ort_scalar key[ORTHANT_MAX_KEYS];
    for (size_t k = 0; k < groups->spec->key_count; k++) {
        key[k] = ((const ort_scalar *)keys[k].data)[row];
        if (groups->spec->keys[k].type != ORTHANT_FLOAT) continue;
        if (key[k].f != key[k].f) return 0;
        key[k].f += 0.0; /* -0.0 and 0.0 are one key */
    }
    return ort_groups_find_one(groups, key, trap);
}

/* Most keys repeat within a batch: a run number, a count of jets, a charge. A row whose keys have the bits of an
 * earlier one's takes its group, with no look at the table. */
static inline __attribute__((always_inline)) void find_among_recent(ort_groups *groups, size_t count, size_t n,
                                                                    const ort_vector *keys, uint32_t *restrict out,
                                                                    ort_trap *trap) {
    enum { RECENT_BITS = 9 };
    const uint64_t *words[ORTHANT_MAX_KEYS];
    for (size_t k = 0; k < count; k++) words[k] = keys[k].data;
    uint32_t recent[1 << RECENT_BITS] = {0};
    out[0] = find_row(groups, keys, 0, trap);
    for (size_t i = 1; i < n; i++) {
        uint64_t hash = 0, differ = 0;
        for (size_t k = 0; k < count; k++) hash = (hash + (words[k][i] ^ words[k][i] >> 32)) * 0x9e3779b97f4a7c15U;
        uint32_t *earlier = &recent[hash >> (64 - RECENT_BITS)];
        for (size_t k = 0; k < count; k++) differ |= words[k][i] ^ words[k][*earlier];
        if (differ) *earlier = (uint32_t)i;
        out[i] = differ ? find_row(groups, keys, i, trap) : out[*earlier];
    }
}

bool ort_groups_find(ort_groups *groups, size_t n, const ort_vector *keys, uint32_t *out, ort_trap *trap) {
    const ort_kernels *kernels = ort_kernels_best();
    size_t count = groups->spec->key_count;
    ort_vector words[ORTHANT_MAX_KEYS];
    int64_t *room = ort_trap_memory(trap, ort_buffer_reset(&groups->scratch, count * n * sizeof *room));
    bool same = true;
    for (size_t k = 0; k < count; k++) {
        words[k] = keys[k];
        if (groups->spec->keys[k].type == ORTHANT_BOOL) {
            kernels->map[ORTHANT_BOOL_TO_INT](n, room + k * n, &keys[k].data);
            words[k].data = room + k * n;
        }
        same = same && memcmp(words[k].data, (const int64_t *)words[k].data + 1, (n - 1) * sizeof *room) == 0;
    }
    if (same) kernels->broadcast(n, ORTHANT_INDEX, (ort_scalar){.i = find_row(groups, words, 0, trap)}, out);
    else if (count == 1) find_among_recent(groups, 1, n, words, out, trap);
    else if (count == 2) find_among_recent(groups, 2, n, words, out, trap);
    else find_among_recent(groups, count, n, words, out, trap);
    return same;
}

static bool comes_before(const ort_groups *groups, uint32_t a, uint32_t b) {
    const ort_scalar *x = ort_group_key(groups, a), *y = ort_group_key(groups, b);
    int order = 0;
    for (size_t k = 0; k < groups->spec->key_count && !order; k++)
        order = ort_scalar_compare(groups->spec->keys[k].type, x[k], y[k]);
    return order < 0;
}

/* A merge sort, with room for `count / 2` in `spare`. The same room that qsort allocates would be outside the budget.
 */
static void sort(const ort_groups *groups, uint32_t *order, size_t count, uint32_t *spare) {
    size_t half = count / 2;
    if (!half) return;
    sort(groups, order, half, spare);
    sort(groups, order + half, count - half, spare);
    memcpy(spare, order, half * sizeof *order);
    for (size_t left = 0, right = half, next = 0; left < half; next++)
        order[next] = right < count && comes_before(groups, order[right], spare[left]) ? order[right++] : spare[left++];
}

void ort_groups_sort(ort_groups *groups, uint32_t *order, ort_trap *trap) {
    size_t count = groups->count - 1;
    for (size_t i = 0; i < count; i++) order[i] = (uint32_t)i + 1;
    sort(groups, order, count, ort_trap_memory(trap, ort_buffer_reset(&groups->scratch, count / 2 * sizeof *order)));
}

void ort_groups_free(ort_groups *groups) {
    ort_buffer_free(&groups->keys);
    ort_buffer_free(&groups->scratch);
    ort_spill_free(&groups->slots_mapping, groups->slots);
    ort_strings_free(&groups->strings);
}
