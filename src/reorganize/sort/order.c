#include "reorganize/sort/order.h"

#include <stdlib.h>
#include <string.h>

#include "base/sort.h"
#include "reorganize/sort/keys.h"

/* Keys are sorted by radix as far as this, and by comparing where they are longer and agree so far. */
enum { WORD = 8, RADIX_WORDS = 4 };

typedef struct record {
    uint64_t word;
    ort_pick pick;
} record;

typedef struct events {
    const ort_event_block *blocks;
    size_t key;
} events;

static ort_cursor key_of(const events *self, const record *item) {
    return ort_sort_key_at(&self->blocks[item->pick.block].data[self->key], item->pick.row);
}

static uint64_t word_of(ort_cursor key, size_t number) {
    uint64_t word = 0;
    if (key.left >= (number + 1) * WORD) memcpy(&word, key.at + number * WORD, WORD);
    else if (key.left > number * WORD) memcpy(&word, key.at + number * WORD, key.left - number * WORD);
    return __builtin_bswap64(word);
}

static int by_key(const void *a, const void *b, void *context) {
    ort_pick x = ((const record *)a)->pick, y = ((const record *)b)->pick;
    int order = ort_sort_key_compare(key_of(context, a), key_of(context, b));
    return order ? order : x.block != y.block ? (x.block < y.block ? -1 : 1) : (x.row > y.row) - (x.row < y.row);
}

static void settle_ties(events *self, record *records, size_t count) {
    for (size_t first = 0, end; first < count; first = end) {
        ort_cursor start = key_of(self, &records[first]);
        start.left = ORTHANT_MIN(start.left, (size_t)RADIX_WORDS * WORD);
        for (end = first + 1; end < count && !ort_sort_key_compare(start, key_of(self, &records[end]));) end++;
        qsort_r(records + first, end - first, sizeof *records, by_key, self);
    }
}

bool ort_order_events(const ort_event_block *blocks, size_t block_count, size_t key, ort_buffer *out) {
    events self = {blocks, key};
    size_t count = 0, longest = 0;
    for (size_t i = 0; i < block_count; i++) count += blocks[i].rows;
    record *records = ort_buffer_reset(out, count * sizeof *records), *next = records;
    if (!records) return false;
    for (uint32_t block = 0; block < block_count; block++) {
        for (uint32_t row = 0; row < blocks[block].rows; row++, next++) {
            next->pick = (ort_pick){block, row};
            longest = ORTHANT_MAX(longest, key_of(&self, next).left);
        }
    }
    ort_buffer spare = {0};
    bool sorted = true;
    for (size_t word = ORTHANT_MIN((longest + WORD - 1) / WORD, (size_t)RADIX_WORDS); sorted && word--;) {
        for (size_t i = 0; i < count; i++) records[i].word = word_of(key_of(&self, &records[i]), word);
        sorted = ort_sort_records(out, &spare, sizeof *records / WORD, 0);
        records = (record *)out->bytes;
    }
    ort_buffer_free(&spare);
    if (sorted && longest > (size_t)RADIX_WORDS * WORD) settle_ties(&self, records, count);
    for (size_t i = 0; i < count; i++) ((ort_pick *)out->bytes)[i] = records[i].pick;
    out->size = count * sizeof(ort_pick);
    return sorted;
}
