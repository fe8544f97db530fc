/* loop.h: what a program loops over, and where the values of its streams come from. */
#pragma once

#include "base/limits.h"
#include "dataset/column.h"

typedef struct ort_loop_dimension {
    const char *name;
    uint16_t number; /* in the dataset */
    bool wraps;      /* a longitude that closes the circle */
    bool falls;      /* its coordinate, from the first step to the second */
    /* Its coordinate, if a result needs it; NULL stands for the index. */
    const ort_scalar *values;
    ort_type type;
    const ort_clock *clock;
    const uint64_t *edges; /* if it is reduced: the dataset's step at which each of the loop's starts, and the end */
    /* These are set only if `values` is. */
    bool is_float32;
    const ort_scalar *dates;  /* `values`, or the middles of a time's steps if they are stamped at their ends */
    const uint32_t *run_ends; /* of a time with gaps: for each step, the first after the next gap, or the length */
} ort_loop_dimension;

typedef struct ort_loop_space {
    bool is_grid;
    unsigned rank; /* of a grid; with none, the layout has one cell */
    ort_loop_dimension dimensions[ORTHANT_MAX_DIMENSIONS];
    ort_layout layout;
    /* The loop is over an abstract's coarse cells. A sink's value is then a sum, and its last input says of how many.
     */
    bool is_reduced;
} ort_loop_space;

/* The position, in C order over the whole loop, of a box's cell; and a position's index along each dimension. */
uint64_t ort_cell_position(const ort_layout *layout, const ort_box *box, uint64_t cell);
void ort_cell_indices(const ort_layout *layout, uint64_t position, uint64_t *indices);
/* The first position after this one that starts a row of the last dimension, or follows a gap in it. */
uint64_t ort_end_of_run(const ort_loop_space *space, uint64_t position);

typedef enum ort_stream_source {
    ORTHANT_FROM_TREE,     /* a column whose leaves are the loop's own */
    ORTHANT_FROM_AXIS,     /* `along[0]`: values that change along one dimension only */
    ORTHANT_FROM_POSITION, /* each cell's position in the loop */
    ORTHANT_FROM_INDICES,  /* a variable at the indices `along` each of its dimensions; missing where one is -1 */
    ORTHANT_FROM_ANYWHERE, /* a variable at positions that are computed cell by cell: see ORTHANT_CELL_AT */
} ort_stream_source;

typedef struct ort_along {
    int dimension;     /* of the loop; -1 if the table's first value holds everywhere */
    const void *table; /* a value for each step; NULL for the step's own index */
} ort_along;

typedef struct ort_program_stream {
    const ort_column *column;
    unsigned level;
    int parent;              /* the stream of lengths above it, or -1 */
    ort_type type;           /* as the query reads it */
    struct ort_node *domain; /* only while compiling */
    bool used;               /* by the finished plan */
    ort_stream_source source;
    ort_store *store;
    ort_along along[ORTHANT_MAX_DIMENSIONS];
} ort_program_stream;

static inline bool ort_stream_holds_lengths(const ort_program_stream *stream) {
    return stream->column && stream->level < stream->column->depth;
}
static inline bool ort_stream_is_walked(const ort_program_stream *stream) {
    return stream->used && stream->source == ORTHANT_FROM_TREE;
}

/* Keys of `by=` that each change along one dimension only. Every combination of their values has a number, in the
 * order of the keys, which is a sum over the dimensions. So no key is ever computed or hashed. */
typedef struct ort_lattice {
    size_t size; /* the numbers run from 1 to this */
    struct {
        const void *values; /* distinct, in order */
        size_t count, stride;
    } keys[ORTHANT_MAX_KEYS];
    const int32_t *terms[ORTHANT_MAX_DIMENSIONS]; /* NULL: all 0. ORTHANT_NO_GROUP where a key is NaN */
} ort_lattice;

/* A term for steps that are in no group. Any sum of terms that includes it is negative. */
enum { ORTHANT_NO_GROUP = -(1 << 28) };

/* True if all the cells of the box are in one group, which may be 0. */
bool ort_lattice_group(const ort_lattice *lattice, unsigned rank, const ort_box *box, uint32_t *group);
