/* tag_pieces.h: builds the bitmap index of one column over one segment of rows, in the form that prune/tags/segments.h
 * reads. The scope owns everything returned. */
#pragma once

#include "base/scope.h"
#include "prune/tags/segments.h"

typedef struct ort_tag_indexer ort_tag_indexer;

ort_tag_indexer *ort_tag_indexer_make(ort_scope *scope, ort_dataset *dataset);
/* Indexes `rows` rows and returns the bytes, valid until the next call. `header` gets their header's size and hash. */
const ort_buffer *ort_tag_piece(ort_tag_indexer *indexer, const ort_column *column, uint64_t first_row, uint32_t rows,
                                ort_ref *header);
