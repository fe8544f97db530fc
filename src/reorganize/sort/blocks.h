/* blocks.h: a batch of events in one piece of memory, which can go to a file and back; and rows picked from many. */
#pragma once

#include "formats/out/rows.h"

/* All zeros is an empty one. */
typedef struct ort_event_block {
    ort_buffer bytes;
    size_t rows;
    ort_field_data *data; /* for each field; it points into `bytes` */
} ort_event_block;

typedef struct ort_pick {
    uint32_t block, row;
} ort_pick;

/* The batch's offsets must start at 0. */
void ort_event_block_pack(const ort_batch *batch, ort_buffer *out);
/* Sets `rows` and `data` from `bytes`. False without memory. */
ORTHANT_MUST_USE bool ort_event_block_open(ort_event_block *block, const ort_field *fields, size_t field_count);
void ort_event_block_free(ort_event_block *block);

/* Adds these rows of blocks that have the same columns as `rows`. */
void ort_rows_put_picks(ort_rows *rows, const ort_event_block *blocks, const ort_pick *picks, size_t count);
