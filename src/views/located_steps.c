#include "views/located_steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct valued_step {
    ort_scalar value;
    uint64_t step;
} valued_step;

static int by_number(const void *a, const void *b) {
    return ort_scalar_compare(ORTHANT_FLOAT, ((const valued_step *)a)->value, ((const valued_step *)b)->value);
}

static int by_text(const void *a, const void *b) {
    return ort_scalar_compare(ORTHANT_STR, ((const valued_step *)a)->value, ((const valued_step *)b)->value);
}

static const ort_scalar *meanings_of(ort_scope *scope, ort_grid *grid, size_t variable) {
    ort_box whole = ort_grid_whole(grid, &grid->variables[variable].facts);
    ort_buffer *values = ort_scope_buffer(scope);
    ORTHANT_DO(scope, ort_cf_read_meaning(grid, variable, &whole, values, ort_scope_error(scope)));
    return (const ort_scalar *)values->bytes;
}

const uint64_t *ort_steps_of_key(ort_scope *scope, ort_grid *keys, size_t key, ort_grid *coordinate, uint64_t length) {
    bool is_text = keys->variables[key].dtype == ORTHANT_DTYPE_STRING;
    int (*compare)(const void *, const void *) = is_text ? by_text : by_number;
    const ort_scalar *values = coordinate ? meanings_of(scope, coordinate, 0) : NULL,
                     *wanted = meanings_of(scope, keys, key);
    valued_step *sorted = ort_scope_zeroed(scope, length, sizeof *sorted);
    size_t count = 0, key_count = ort_grid_whole(keys, &keys->variables[key].facts).cells;
    for (uint64_t i = 0; i < length; i++) {
        sorted[count] = (valued_step){values ? values[i] : (ort_scalar){.f = (double)i}, i};
        count += is_text || !isnan(sorted[count].value.f);
    }
    qsort(sorted, count, sizeof *sorted, compare);
    for (size_t i = 1; i < count; i++)
        if (compare(&sorted[i - 1], &sorted[i]) == 0) return NULL;
    uint64_t *steps = ort_scope_zeroed(scope, key_count, sizeof *steps);
    for (size_t i = 0; i < key_count; i++) {
        const valued_step *found = bsearch(&(valued_step){wanted[i]}, sorted, count, sizeof *sorted, compare);
        if (!found) return NULL;
        steps[i] = found->step;
    }
    return steps;
}

typedef struct gathering {
    ort_grid *grid;
    size_t variable;
    ort_buffer *room;
    const uint64_t *steps[ORTHANT_MAX_DIMENSIONS];
} gathering;

void *ort_variable_at_steps(ort_scope *scope, ort_grid *grid, size_t variable, const uint64_t *const *steps) {
    gathering self = {grid, variable, ort_scope_buffer(scope)};
    memcpy(self.steps, steps, grid->variables[variable].facts.rank * sizeof *steps);
    return ort_scope_copy(scope, &self, sizeof self);
}

static uint64_t step_at(const gathering *self, unsigned d, uint64_t i) {
    return self->steps[d] ? self->steps[d][i] : i;
}

static ort_box box_around(const gathering *self, const ort_box *box, unsigned rank) {
    ort_box around = {0};
    for (unsigned d = 0; d < rank; d++) {
        uint64_t first = UINT64_MAX, last = 0;
        for (uint64_t i = box->start[d]; i < box->start[d] + box->size[d]; i++) {
            first = ORTHANT_MIN(first, step_at(self, d, i));
            last = ORTHANT_MAX(last, step_at(self, d, i));
        }
        around.start[d] = first;
        around.size[d] = last + 1 - first;
    }
    return ort_box_counted(around, rank);
}

ort_status ort_read_at_steps(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err) {
    const gathering *self = context;
    const ort_grid_variable *variable = &self->grid->variables[self->variable];
    unsigned rank = variable->facts.rank;
    size_t size = ort_dtype_size(variable->dtype);
    ort_box around = box_around(self, box, rank);
    uint8_t *values = ort_buffer_reset(self->room, around.cells * (size + 1));
    if (!values) return ort_no_memory(err);
    uint8_t *known = ort_dtype_read_as(variable->dtype) == ORTHANT_FLOAT ? NULL : values + around.cells * size;
    ORTHANT_TRY(self->grid->read(self->grid, self->variable, &around, values, known, err));
    uint64_t at[ORTHANT_MAX_DIMENSIONS] = {0};
    do {
        size_t place = 0;
        for (unsigned d = 0; d < rank; d++)
            place = place * around.size[d] + step_at(self, d, box->start[d] + at[d]) - around.start[d];
        out = mempcpy(out, values + place * size, size);
        if (known) *states++ = known[place];
    } while (ort_next_position(at, box->size, rank));
    return ORTHANT_OK;
}
