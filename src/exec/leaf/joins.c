#include "exec/leaf/joins.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_BYTES = 32 << 20, LINE_CELLS = 32, LINE_BITS = 11 };

/* Cells that follow one another in C order, so that finding one again takes no division. */
typedef struct line {
    uint64_t tag;
    uint32_t known; /* a bit for each */
    ort_scalar cells[LINE_CELLS];
} line;

typedef struct open_variable {
    const ort_column *column;
    ort_variable_reader *reader;
    line *lines; /* if it is read at positions */
} open_variable;

static open_variable *opened(ort_joins *joins, const ort_program_stream *stream) {
    open_variable *known = (open_variable *)joins->readers.bytes;
    for (size_t i = 0; i < joins->readers.size / sizeof *known; i++)
        if (known[i].column == stream->column) return &known[i];
    known = ort_trap_memory(joins->trap, ort_buffer_extend(&joins->readers, sizeof *known));
    *known = (open_variable){stream->column, NULL};
    ort_trap_check(joins->trap, ort_variable_reader_open(stream->store, stream->column, joins->strings, CACHE_BYTES,
                                                         &known->reader, joins->trap->err));
    return known;
}

void ort_joins_free(ort_joins *joins) {
    const open_variable *known = (const open_variable *)joins->readers.bytes;
    for (size_t i = 0; i < joins->readers.size / sizeof *known; i++) {
        ort_variable_reader_close(known[i].reader);
        free(known[i].lines);
    }
    ort_buffer_free(&joins->readers);
    ort_buffer_free(&joins->floats);
    ort_buffer_free(&joins->offsets);
}

ort_values ort_join_shared_leaf(ort_joins *joins, const ort_program_stream *stream, const ort_entry *entry,
                                const ort_box *box) {
    ort_values values;
    ort_trap_check(joins->trap,
                   ort_variable_leaf_at(opened(joins, stream)->reader, entry, box, &values, joins->trap->err));
    return values;
}

static ort_scalar missing_value(ort_type type) {
    return type == ORTHANT_FLOAT ? (ort_scalar){.f = NAN} : (ort_scalar){0};
}

/* One leaf of the variable, as the load kernel takes it. */
typedef struct source {
    ort_values values;
    ort_box box;
    size_t strides[ORTHANT_MAX_DIMENSIONS];
} source;

static void load_source(ort_joins *joins, const ort_program_stream *stream, const uint64_t *indices, source *out) {
    const ort_layout *layout = &stream->column->layout;
    uint64_t leaf[ORTHANT_MAX_DIMENSIONS];
    out->box.cells = 1;
    for (unsigned d = layout->dimensions; d--; out->box.cells *= out->box.size[d]) {
        leaf[d] = indices[d] / layout->leaf_shape[d];
        out->box.start[d] = leaf[d] * layout->leaf_shape[d];
        out->box.size[d] = ORTHANT_MIN(layout->leaf_shape[d], layout->extent[d] - out->box.start[d]);
        out->strides[d] = out->box.cells;
    }
    ort_trap_check(joins->trap, ort_variable_leaf(opened(joins, stream)->reader, leaf, &out->values, joins->trap->err));
    if (stream->type != ORTHANT_FLOAT || (ort_dtype_read_as(out->values.dtype) == ORTHANT_FLOAT && !out->values.states))
        return;
    ort_cells floats = {
        layout->dimensions, out->box, ORTHANT_DTYPE_FLOAT64,
        ort_trap_memory(joins->trap, ort_buffer_reset(&joins->floats, out->box.cells * sizeof(double)))};
    ort_cells_copy(&floats, &out->box, &out->values, &out->box);
    out->values = (ort_values){floats.dtype, out->box.cells, floats.data};
}

/* Where a cell lies in the source; false if it is outside. */
static bool find_in_source(const source *from, unsigned dimensions, const uint64_t *indices, size_t *offset) {
    *offset = 0;
    for (unsigned d = 0; d < dimensions; d++) {
        if (indices[d] - from->box.start[d] >= from->box.size[d]) return false;
        *offset += (indices[d] - from->box.start[d]) * from->strides[d];
    }
    return true;
}

/* With the cell at `position`, and those beside it in the same row of the same leaf. */
static void fill_line(ort_joins *joins, const ort_program_stream *stream, uint64_t position, source *from, line *into) {
    const ort_layout *layout = &stream->column->layout;
    uint64_t indices[ORTHANT_MAX_DIMENSIONS];
    size_t offset, last = layout->dimensions - 1, place = position % LINE_CELLS;
    ort_cell_indices(layout, position, indices);
    while (!find_in_source(from, layout->dimensions, indices, &offset)) load_source(joins, stream, indices, from);
    size_t column = indices[last] - from->box.start[last], before = ORTHANT_MIN(place, column);
    size_t count = before + ORTHANT_MIN(LINE_CELLS - place, from->box.size[last] - column);
    ort_kernels_best()->load(count, from->values.dtype,
                             (const uint8_t *)from->values.data +
                                 (offset - before) * ort_dtype_size(from->values.dtype),
                             NULL, stream->type, into->cells + place - before);
    into->known |= (uint32_t)((((uint64_t)1 << count) - 1) << (place - before));
}

void ort_join_positions(ort_joins *joins, const ort_program_stream *stream, size_t n, const int64_t *positions,
                        ort_scalar *out) {
    open_variable *variable = opened(joins, stream);
    if (!variable->lines) variable->lines = ort_trap_memory(joins->trap, calloc(1 << LINE_BITS, sizeof(line)));
    line *lines = variable->lines;
    uint64_t cells = ort_layout_whole(&stream->column->layout).cells, as_float = stream->type == ORTHANT_FLOAT;
    source from = {0};
    for (size_t i = 0; i < n; i++) {
        uint64_t position = (uint64_t)positions[i], tag = position / LINE_CELLS * 2 + as_float;
        if (position >= cells) {
            out[i] = missing_value(stream->type);
            continue;
        }
        line *found = &lines[tag * 0x9e3779b97f4a7c15U >> (64 - LINE_BITS)];
        if (found->tag != tag) found->tag = tag, found->known = 0;
        if (!(found->known >> position % LINE_CELLS & 1)) fill_line(joins, stream, position, &from, found);
        out[i] = found->cells[position % LINE_CELLS];
    }
}

/* A leaf of the loop is cut into blocks that each come from one leaf of the variable, or are missing. */
typedef struct copying {
    ort_joins *joins;
    const ort_program_stream *stream;
    const ort_box *box;
    unsigned last;                     /* dimension of the loop */
    int feeds[ORTHANT_MAX_DIMENSIONS]; /* the variable's dimension that each of the loop's moves, or -1 */
    size_t start[ORTHANT_MAX_DIMENSIONS], end[ORTHANT_MAX_DIMENSIONS]; /* of the block, within the box */
    int64_t corner[ORTHANT_MAX_DIMENSIONS]; /* the variable's indices at the block's first cell */
    source from;
    const int32_t *at; /* of a row's cells, from its first; NULL if they follow one another */
} copying;

static int64_t index_at(const copying *job, unsigned d, size_t step) {
    if (job->feeds[d] < 0) return 0;
    const int64_t *table = job->stream->along[job->feeds[d]].table;
    return table ? table[job->box->start[d] + step] : (int64_t)(job->box->start[d] + step);
}

/* From the block's first cell, in the source. */
static int64_t distance_at(const copying *job, unsigned d, size_t step) {
    int own = job->feeds[d];
    return own < 0 ? 0 : (index_at(job, d, step) - job->corner[own]) * (int64_t)job->from.strides[own];
}

/* A negative `offset` stands for a missing block. */
static void copy_rows(const copying *job, unsigned d, int64_t offset, size_t row, ort_scalar *out) {
    if (d < job->last) {
        for (size_t step = job->start[d]; step < job->end[d]; step++)
            copy_rows(job, d + 1, offset < 0 ? offset : offset + distance_at(job, d, step),
                      row * job->box->size[d] + step, out);
        return;
    }
    const ort_kernels *kernels = ort_kernels_best();
    const ort_values *values = &job->from.values;
    size_t n = job->end[d] - job->start[d];
    out += row * job->box->size[d] + job->start[d];
    if (offset < 0) kernels->broadcast(n, job->stream->type, missing_value(job->stream->type), out);
    else
        kernels->load(n, values->dtype, (const uint8_t *)values->data + (size_t)offset * ort_dtype_size(values->dtype),
                      job->at, job->stream->type, out);
}

static void copy_block(copying *job, ort_scalar *out) {
    unsigned dimensions = job->stream->column->layout.dimensions, last = job->last;
    for (unsigned d = 0; d < dimensions; d++)
        if (job->corner[d] < 0) {
            copy_rows(job, 0, -1, 0, out);
            return;
        }
    size_t offset, n = job->end[last] - job->start[last];
    load_source(job->joins, job->stream, (const uint64_t *)job->corner, &job->from);
    find_in_source(&job->from, dimensions, (const uint64_t *)job->corner, &offset);
    int32_t *at = ort_trap_memory(job->joins->trap, ort_buffer_reset(&job->joins->offsets, n * sizeof *at)), lowest = 0;
    bool follows = true;
    for (size_t i = 0; i < n; i++) {
        at[i] = (int32_t)distance_at(job, last, job->start[last] + i);
        lowest = ORTHANT_MIN(lowest, at[i]);
        follows &= at[i] == (int32_t)i;
    }
    for (size_t i = 0; lowest && i < n; i++) at[i] -= lowest;
    job->at = follows ? NULL : at;
    copy_rows(job, 0, (int64_t)offset + lowest, 0, out);
}

static void cut_along(copying *job, unsigned d, ort_scalar *out) {
    if (d > job->last) {
        copy_block(job, out);
        return;
    }
    int own = job->feeds[d];
    int64_t length = own < 0 ? 1 : (int64_t)job->stream->column->layout.leaf_shape[own];
    for (size_t step = 0; step < job->box->size[d];) {
        int64_t first = index_at(job, d, step), low = first < 0 ? -length : first / length * length;
        job->start[d] = step;
        while (step < job->box->size[d] && (uint64_t)(index_at(job, d, step) - low) < (uint64_t)length) step++;
        job->end[d] = step;
        if (own >= 0) job->corner[own] = first;
        cut_along(job, d + 1, out);
    }
}

void ort_join_box(ort_joins *joins, const ort_program_stream *stream, const ort_box *box, ort_scalar *out) {
    copying job = {joins, stream, box, joins->program->space.layout.dimensions - 1};
    memset(job.feeds, -1, sizeof job.feeds);
    for (unsigned d = 0; d < stream->column->facts.rank; d++) {
        if (stream->along[d].dimension >= 0) job.feeds[stream->along[d].dimension] = (int)d;
        else job.corner[d] = *(const int64_t *)stream->along[d].table;
    }
    cut_along(&job, 0, out);
}
