#include "compile/operations.h"

#include <math.h>

#include "plan/memo.h"

/* Equal keys give equal numbers. 0 for a key that is not a constant. */
static uint64_t key_hash(ort_compiler *c, ort_val key) {
    if (ort_is_known(key) && !key->clock && !key->untyped) {
        ort_scalar plain = key->node->value;
        if (!ort_is_text(key)) {
            /* 45.1 equals a stored float32 of 45.1. Whole numbers are not rounded, or long ones would collide. */
            double number = ort_number(c, key, ORTHANT_FLOAT)->value.f;
            plain.f = (number == floor(number) ? number : (float)number) + 0.0;
        }
        return 1 | ort_hash_mix(1, (uint64_t)plain.i);
    }
    uint64_t hash = key->kind == ORTHANT_VALUE_TUPLE && !key->fault;
    for (size_t i = 0; hash && i < key->count; i++) {
        uint64_t part = key_hash(c, key->items[i]);
        hash = part ? 1 | ort_hash_mix(hash, part) : 0;
    }
    return hash;
}

/* Holds where the key's value lies in `items`, or 0 if no literal put it there. */
static size_t *place_of(ort_compiler *c, ort_val *items, ort_val key, uint64_t hash) {
    for (;; hash++) {
        size_t *place = &ort_memo_at(&c->graph, (ort_memo_key){ORTHANT_MEMO_DICT_KEY, items, .number = hash})->number;
        if (!*place || ort_is_int(ort_compare(c, ORTHANT_EQUAL, items[*place - 1], key)->node, true)) return place;
    }
}

ort_val ort_dict_value(ort_compiler *c, const ort_syntax *literal, ort_val *items) {
    size_t count = 0;
    for (size_t i = 0; i < literal->count; i += 2) {
        c->graph.at = literal->items[i]->at;
        uint64_t hash = key_hash(c, items[i]);
        if (!hash) ort_refuse(c, "use numbers, strings or tuples of them", "a dict's keys must be constants");
        size_t *place = place_of(c, items, items[i], hash);
        if (!*place) {
            items[count] = items[i];
            *place = count + 1;
            count += 2;
        }
        items[*place] = items[i + 1];
    }
    return ort_items_value(c, ORTHANT_VALUE_DICT, items, count);
}

static ort_val search(ort_compiler *c, ort_val dict, size_t count, ort_val key, ort_val fallback) {
    ort_val found = ort_find_among(c, key, dict->items, count, 2), *values = ort_values_make(c, count);
    ort_val lacking =
        ort_scalar_value(c, MAP(c, ORTHANT_ILT, found->node, INT(c, 0)), ort_first_fault(c, dict->fault, found->fault));
    for (size_t i = 0; i < count; i++) values[i] = dict->items[2 * i + 1];
    if (fallback) return ort_choose(c, lacking, fallback, count ? ort_pick(c, values, count, found->node) : fallback);
    static const char text[] = "the dict has no such key", hint[] = "add the key, or use .get(key, default)";
    if (!count) ort_refuse(c, hint, "%s", text);
    return ort_taint(c, ort_pick(c, values, count, found->node),
                     ort_first_fault(c, lacking->fault, ort_fault(c, lacking->node, text, hint)));
}

/* NULL unless the key is a constant and the dict is as its literal made it, and not moved or chosen between two. */
static const size_t *quick_place_of(ort_compiler *c, ort_val dict, ort_val key) {
    uint64_t hash = dict->count ? key_hash(c, key) : 0;
    if (!hash || !*place_of(c, dict->items, dict->items[0], key_hash(c, dict->items[0]))) return NULL;
    return place_of(c, dict->items, key, hash);
}

ort_val ort_dict_get(ort_compiler *c, ort_val dict, ort_val key, ort_val fallback) {
    const size_t *place = quick_place_of(c, dict, key);
    if (!place) return search(c, dict, dict->count / 2, key, fallback);
    /* One key is enough to show that a missing one is missing, or of the wrong type. */
    return *place ? ort_item(c, dict, *place) : search(c, dict, 1, key, fallback);
}

ort_val ort_dict_candidates(ort_compiler *c, ort_val dict, ort_val key) {
    const size_t *place = quick_place_of(c, dict, key);
    if (!place) return ort_sequence(c, dict);
    return ort_taint(c, ort_items_value(c, ORTHANT_VALUE_FIXED, dict->items + (*place ? *place - 1 : 0), 1),
                     dict->fault);
}
