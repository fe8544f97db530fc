/* originals.h: what a program would have computed from the originals of lossy cells, as intervals. */
#pragma once

#include "exec/leaf.h"

/* The largest stored error of a stream's variable. */
static inline double ort_stream_error(const ort_program_stream *stream) {
    return stream->column ? stream->column->streams[stream->level].root.abstract.error : 0;
}
/* The largest stored error of any variable that the program reads. */
double ort_largest_error(const ort_program *program);

static inline bool ort_reads_lossy(const ort_program *program) { return ort_largest_error(program) > 0; }

/* Narrows the pruner's intervals to one cell or row. The pruner must be `of_originals`, and have entered the leaf.
 * Raises on the leaf's trap. */
void ort_enter_original_cell(ort_leaf *leaf, ort_pruner *pruner, size_t cell);
