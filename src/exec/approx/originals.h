/* originals.h: what a program would have computed from the originals of lossy cells, as intervals. */
#pragma once

#include "exec/leaf.h"

/* The largest stored error of a stream's variable, and of all that a program reads. */
static inline double ort_stream_error(const ort_program_stream *stream) {
    return stream->column ? stream->column->streams[stream->level].root.abstract.error : 0;
}
double ort_largest_error(const ort_program *program);

static inline bool ort_reads_lossy(const ort_program *program) { return ort_largest_error(program) > 0; }

/* Makes a pruner that is `of_originals`, and has entered the leaf, speak of one of its cells or rows alone. Raises on
 * the leaf's trap. */
void ort_enter_original_cell(ort_leaf *leaf, ort_pruner *pruner, size_t cell);
