/* cells.h: streams that a leaf of a grid computes rather than stores. */
#pragma once

#include "plan/program.h"

/* Whether the stream is the same in both boxes, as a latitude is from one time to the next. */
bool ort_same_cells(const ort_layout *layout, const ort_program_stream *stream, const ort_box *a, const ort_box *b);

/* Writes, for each cell of the box, the value that the stream's axis has there. */
void ort_spread_axis(const ort_layout *layout, const ort_program_stream *stream, const ort_box *box, void *out);
/* Writes each cell's position in C order, counted from the box's first cell. */
void ort_spread_positions(const ort_layout *layout, const ort_box *box, int64_t *out);
