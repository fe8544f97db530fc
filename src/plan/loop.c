#include "plan/loop.h"

uint64_t ort_cell_position(const ort_layout *layout, const ort_box *box, uint64_t cell) {
    uint64_t position = 0, stride = 1;

    for (unsigned d = layout->dimensions; d--;) {
        position += (box->start[d] + cell % box->size[d]) * stride;
        cell /= box->size[d];
        stride *= layout->extent[d];
    }
    return position;
}

void ort_cell_indices(const ort_layout *layout, uint64_t position, uint64_t *indices) {
    for (unsigned d = layout->dimensions; d--; position /= layout->extent[d]) indices[d] = position % layout->extent[d];
}

uint64_t ort_end_of_run(const ort_loop_space *space, uint64_t position) {
    unsigned last = space->layout.dimensions - 1;
    uint64_t width = space->layout.extent[last], step = position % width;
    const uint32_t *run_ends = space->dimensions[last].run_ends;
    return position - step + (run_ends ? run_ends[step] : width);
}

bool ort_lattice_group(const ort_lattice *lattice, unsigned rank, const ort_box *box, uint32_t *group) {
    int64_t sum = 1;
    for (unsigned d = 0; d < rank; d++) {
        if (!lattice->terms[d]) continue;
        const int32_t *terms = lattice->terms[d] + box->start[d];
        for (size_t i = 1; i < box->size[d]; i++)
            if (terms[i] != terms[0]) return false;
        sum += terms[0];
    }
    *group = (uint32_t)ORTHANT_MAX(sum, 0);
    return true;
}
