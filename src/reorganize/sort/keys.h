/* keys.h: the value of a --sort-by script for each event, as bytes that order as the values do. No key is the start of
 * another. All belongs to the scope. */
#pragma once

#include "base/scope.h"
#include "exec/script.h"
#include "formats/batch.h"

typedef struct ort_sort_keys ort_sort_keys;

ort_sort_keys *ort_sort_keys_open(ort_scope *scope, ort_dataset *dataset, const char *script,
                                  const ort_query_options *options);
/* Of these events, as a column of strings. Valid until the next call. */
ort_field_data ort_sort_keys_of(ort_sort_keys *keys, uint64_t first_row, size_t rows);

static inline ort_cursor ort_sort_key_at(const ort_field_data *keys, size_t row) {
    const int64_t *ends = keys->values;
    return (ort_cursor){(const uint8_t *)keys->text + ends[row], (size_t)(ends[row + 1] - ends[row]), false};
}

static inline int ort_sort_key_compare(ort_cursor a, ort_cursor b) {
    return __builtin_memcmp(a.at, b.at, ORTHANT_MIN(a.left, b.left));
}
