/* sort.h: a stable radix sort of records that are `words` 64-bit words each. It reads and writes sequentially, so it
 * stays fast on buffers that are backed by temporary files. */
#pragma once

#include "base/buffer.h"

/* Sorts `records` by their unsigned word number `key`. It may swap the two buffers. False when out of memory. */
ORTHANT_MUST_USE bool ort_sort_records(ort_buffer *records, ort_buffer *spare, size_t words, size_t key);
