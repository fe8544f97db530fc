/* order.h: the events of blocks in memory, in the order of their keys. Equal keys keep the order that they had. */
#pragma once

#include "reorganize/sort/blocks.h"

/* What it needs beside the blocks. */
enum { ORTHANT_ORDER_BYTES_FOR_A_ROW = 32 };

/* The keys are the field number `key`. Leaves an ort_pick for each event in `out`. False without memory. */
ORTHANT_MUST_USE bool ort_order_events(const ort_event_block *blocks, size_t block_count, size_t key, ort_buffer *out);
