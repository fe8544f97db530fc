/* tag_pieces.h: indexes one column over one segment of rows, as prune/tags/segments.h describes. All belongs to the
 * work. */
#pragma once

#include "base/scope.h"
#include "prune/tags/segments.h"

typedef struct ort_tag_indexer ort_tag_indexer;

ort_tag_indexer *ort_tag_indexer_make(ort_scope *scope, ort_dataset *dataset);
/* Gives the piece, valid until the next call, and the size and checksum of its header. */
const ort_buffer *ort_tag_piece(ort_tag_indexer *indexer, const ort_column *column, uint64_t first_row, uint32_t rows,
                                ort_ref *header);
