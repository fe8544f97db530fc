/* joins.h: variables that are read elsewhere than at the loop's own leaves: neighbours, smaller variables that are
 * broadcast, and other datasets. For one thread. Values are of the stream's type, and a missing one is NaN or "". */
#pragma once

#include "dataset/variable_reader.h"
#include "plan/program.h"

/* Set the first three members and leave the rest zero. Failures raise on the trap. */
typedef struct ort_joins {
    const ort_program *program;
    ort_strings *strings;
    ort_trap *trap;
    ort_buffer readers; /* one for each variable */
    ort_buffer floats, offsets;
} ort_joins;

/* Reads the stream's value for each cell of a leaf of the loop. */
void ort_join_box(ort_joins *joins, const ort_program_stream *stream, const ort_box *box, ort_scalar *out);
/* Reads the stream's values at positions in C order. Position -1 gives a missing value. */
void ort_join_positions(ort_joins *joins, const ort_program_stream *stream, size_t n, const int64_t *positions,
                        ort_scalar *out);
/* Reads a leaf whose values lie in a chunk that several leaves have in common. Valid until the next call. */
ort_values ort_join_shared_leaf(ort_joins *joins, const ort_program_stream *stream, const ort_entry *entry,
                                const ort_box *box);
void ort_joins_free(ort_joins *joins);
