#include "plan/memo.h"

typedef struct entry {
    ort_memo_key key;
    ort_memo_value value;
    struct entry *next;
} entry;

typedef struct ort_memo_table {
    size_t count, capacity;
    entry *buckets[];
} table;

static entry **bucket_of(table *memos, ort_memo_key key) {
    uint64_t hash = ort_hash_mix(ort_hash_mix(key.topic, (uintptr_t)key.a), (uintptr_t)key.b);
    return &memos->buckets[ort_hash_mix(hash, key.number) & (memos->capacity - 1)];
}

static void insert(table *memos, entry *added) {
    entry **bucket = bucket_of(memos, added->key);
    added->next = *bucket;
    *bucket = added;
    memos->count++;
}

static table *enlarged(ort_graph *g, const table *old) {
    size_t capacity = old ? 2 * old->capacity : 32;
    table *larger = ort_graph_allocate(g, sizeof *larger + capacity * sizeof(void *));
    larger->capacity = capacity;
    for (size_t i = 0; old && i < old->capacity; i++)
        for (entry *known = old->buckets[i], *next; known; known = next) {
            next = known->next;
            insert(larger, known);
        }
    return larger;
}

ort_memo_value *ort_memo_at(ort_graph *g, ort_memo_key key) {
    if (!g->memos || g->memos->count == g->memos->capacity) g->memos = enlarged(g, g->memos);
    for (entry *known = *bucket_of(g->memos, key); known; known = known->next)
        if (known->key.topic == key.topic && known->key.a == key.a && known->key.b == key.b &&
            known->key.number == key.number)
            return &known->value;
    entry *added = ort_graph_allocate(g, sizeof *added);
    added->key = key;
    insert(g->memos, added);
    return &added->value;
}
