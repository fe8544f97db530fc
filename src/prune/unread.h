/* unread.h: the leaves that an approximate query has put off reading, with their entries, so that going back to one
 * reads no index again. */
#pragma once

#include "prune/pruner.h"

typedef struct ort_unread_leaf {
    uint64_t code;
    double importance;   /* infinite for one whose groups cannot be told without reading it */
    ort_entry entries[]; /* one for each stream */
} ort_unread_leaf;

/* Set `program` and the buffer's budget, and leave the rest zero. */
typedef struct ort_unread {
    const ort_program *program;
    ort_buffer records;
} ort_unread;

static inline size_t ort_unread_size(const ort_unread *list) {
    return sizeof(ort_unread_leaf) + list->program->stream_count * sizeof(ort_entry);
}
static inline size_t ort_unread_count(const ort_unread *list) { return list->records.size / ort_unread_size(list); }
static inline ort_unread_leaf *ort_unread_at(const ort_unread *list, size_t i) {
    return (ort_unread_leaf *)(list->records.bytes + i * ort_unread_size(list));
}

/* Finds a leaf in a list that is in the order of the codes. NULL if it is not there. */
ort_unread_leaf *ort_unread_find(const ort_unread *list, uint64_t code);
/* Moves to `chosen` the most important: at least `fewest`, and enough for their importance to come to `needed`. If some
 * are infinitely important, it takes just those. */
void ort_unread_choose(ort_unread *list, double needed, size_t fewest, ort_unread *chosen, ort_trap *trap);
