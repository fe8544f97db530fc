/* leaf.h: the chunks of one leaf, each read and decoded when it is first asked for. For one thread. */
#pragma once

#include "exec/leaf/joins.h"
#include "prune/walk.h"

typedef struct ort_leaf_stream {
    uint64_t visit;             /* the ort_leaf's `visit` when `values` were loaded */
    size_t streak, last_streak; /* how many leaves in a row have needed this stream */
    ort_values values;          /* of a type that the load kernel takes to the stream's */
    const int32_t *offsets;     /* of a stream of lengths */
    ort_chunk chunk;
    ort_buffer derived, states;
    ort_ref window; /* the stored bytes in `bytes` */
    ort_buffer bytes;
    int64_t base; /* to add to `values`: positions count from the leaf's first cell */
    ort_box box;  /* that a computed stream was last computed for */
} ort_leaf_stream;

typedef struct ort_leaf {
    const ort_program *program;
    ort_trap *trap;
    const ort_run *run;
    size_t index; /* in the run */
    uint64_t visit;
    bool was_read;
    ort_codec codec;
    ort_strings strings;
    ort_joins joins;
    ort_leaf_stream *streams;
} ort_leaf;

/* `leaf` starts as zeros. These raise on the trap. */
void ort_leaf_init(ort_leaf *leaf, const ort_program *program, ort_trap *trap);
void ort_leaf_enter(ort_leaf *leaf, const ort_run *run, size_t index);
void ort_leaf_load(ort_leaf *leaf, size_t stream);
void ort_leaf_free(ort_leaf *leaf);

/* Counts a leaf that was pruned, so that chunks are not read ahead where few leaves are needed. */
static inline void ort_leaf_skip(ort_leaf *leaf) { leaf->visit++; }

static inline const ort_leaf_stream *ort_leaf_get(ort_leaf *leaf, size_t stream) {
    if (leaf->streams[stream].visit != leaf->visit) ort_leaf_load(leaf, stream);
    return &leaf->streams[stream];
}

/* Where a row's values start in a stream. */
size_t ort_leaf_position(ort_leaf *leaf, size_t stream, size_t row);
