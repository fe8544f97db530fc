#include "exec/leaf/cells.h"

#include <string.h>

static bool same_steps(const ort_along *along, size_t size, const ort_box *a, const ort_box *b) {
    int d = along->dimension;
    const uint8_t *table = along->table;
    return d < 0 || a->start[d] == b->start[d] ||
           (table && memcmp(table + a->start[d] * size, table + b->start[d] * size, a->size[d] * size) == 0);
}

bool ort_same_cells(const ort_layout *layout, const ort_program_stream *stream, const ort_box *a, const ort_box *b) {
    if (memcmp(a->size, b->size, layout->dimensions * sizeof *a->size) != 0) return false;
    if (stream->source == ORTHANT_FROM_POSITION) return true;
    if (stream->source == ORTHANT_FROM_AXIS) return same_steps(stream->along, ort_type_size(stream->type), a, b);
    for (unsigned d = 0; d < stream->column->facts.rank; d++)
        if (!same_steps(&stream->along[d], sizeof(int64_t), a, b)) return false;
    return true;
}

void ort_spread_axis(const ort_layout *layout, const ort_program_stream *stream, const ort_box *box, void *out) {
    const ort_kernels *kernels = ort_kernels_best();
    const uint8_t *table = stream->along->table;
    unsigned axis = (unsigned)stream->along->dimension;
    size_t size = ort_type_size(stream->type), inner = 1, steps = box->size[axis], start = box->start[axis];
    for (unsigned d = axis + 1; d < layout->dimensions; d++) inner *= box->size[d];
    uint8_t *cells = out;
    if (inner == 1 && table) memcpy(cells, table + start * size, steps * size);
    for (size_t i = 0; (inner > 1 || !table) && i < steps; i++)
        kernels->broadcast(inner, stream->type,
                           table ? ort_scalar_at(stream->type, table, start + i)
                                 : (ort_scalar){.i = (int64_t)(start + i)},
                           cells + i * inner * size);
    for (size_t done = steps * inner; done < box->cells; done *= 2)
        memcpy(cells + done * size, cells, ORTHANT_MIN(done, box->cells - done) * size);
}

void ort_spread_positions(const ort_layout *layout, const ort_box *box, int64_t *out) {
    size_t done = 1;
    int64_t stride = 1;
    out[0] = 0;
    for (unsigned d = layout->dimensions; d--; done *= box->size[d], stride *= (int64_t)layout->extent[d])
        for (size_t step = 1; step < box->size[d]; step++) {
            int64_t *restrict next = out + step * done;
            for (size_t i = 0; i < done; i++) next[i] = out[i] + (int64_t)step * stride;
        }
}
