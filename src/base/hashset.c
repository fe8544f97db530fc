#include "base/hashset.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t ort_hash_bytes(const void *bytes, size_t size) { return XXH3_64bits(bytes, size); }

static void place(ort_hashset *set, ort_hash_slot slot) {
    size_t at = slot.hash & (set->capacity - 1);
    while (set->slots[at].item) at = (at + 1) & (set->capacity - 1);
    set->slots[at] = slot;
    set->count++;
}

bool ort_hashset_add(ort_hashset *set, uint64_t hash, uint64_t item) {
    if (2 * set->count >= set->capacity) {
        ort_hashset larger = {.capacity = set->capacity ? 2 * set->capacity : 64, .budget = set->budget};
        larger.slots = ort_spill_zeroed(set->budget, &larger.mapping, larger.capacity * sizeof *larger.slots);
        if (!larger.slots) return false;
        for (size_t i = 0; i < set->capacity; i++)
            if (set->slots[i].item) place(&larger, set->slots[i]);
        ort_spill_free(&set->mapping, set->slots);
        *set = larger;
    }
    place(set, (ort_hash_slot){hash, item});
    return true;
}

void ort_hashset_clear(ort_hashset *set) {
    if (set->count) memset(set->slots, 0, set->capacity * sizeof *set->slots);
    set->count = 0;
}

void ort_hashset_free(ort_hashset *set) {
    ort_spill_free(&set->mapping, set->slots);
    *set = (ort_hashset){.budget = set->budget};
}
