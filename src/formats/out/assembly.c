#include "formats/out/assembly.h"

#include <math.h>
#include <string.h>

#include "base/threads.h"

typedef struct source {
    ort_box_reader read;
    void *context;
} source;

static ort_status read_variable(ort_grid *grid, size_t variable, const ort_box *box, void *out, uint8_t *states,
                                ort_error *err) {
    ort_assembly *self = (ort_assembly *)grid;
    const source *from = (const source *)self->sources->bytes + variable;
    ort_box counted = ort_box_counted(*box, grid->variables[variable].facts.rank);
    ort_type type = ort_dtype_read_as(grid->variables[variable].dtype);
    if (!counted.cells) return ORTHANT_OK;
    if (!states && !(states = ort_buffer_reset(self->states, counted.cells))) return ort_no_memory(err);
    ORTHANT_TRY(ort_check_interrupt(err));
    ORTHANT_TRY(from->read(from->context, &counted, out, states, err));
    if (type == ORTHANT_FLOAT) memset(states, ORTHANT_PRESENT, counted.cells);
    for (size_t i = 0; type == ORTHANT_STR && i < counted.cells; i++)
        if (!ort_strings_adopt(self->strings, (const ort_string **)out + i)) return ort_no_memory(err);
    return ORTHANT_OK;
}

static void release(void *thing) { ort_hashset_free(&((ort_assembly *)thing)->by_name); }

ort_assembly *ort_assembly_make(ort_scope *scope, const char *attributes) {
    ort_assembly self = {{attributes, .growing = -1, .read = read_variable},
                         scope,
                         ort_scope_buffer(scope),
                         ort_scope_buffer(scope),
                         ort_scope_buffer(scope),
                         ort_scope_buffer(scope),
                         ort_scope_strings(scope)};
    ort_assembly *made = ort_scope_copy(scope, &self, sizeof self);
    made->grid.by_name = &made->by_name;
    ort_scope_defer(scope, release, made);
    return made;
}

static void *append(ort_scope *scope, ort_buffer *list, const void *item, size_t size) {
    memcpy(ort_trap_memory(&scope->trap, ort_buffer_extend(list, size)), item, size);
    return list->bytes;
}

uint16_t ort_assembly_dimension(ort_assembly *assembly, const char *name, uint64_t length) {
    ort_grid *grid = &assembly->grid;
    int known = ort_cf_find_dimension(grid, name);
    if (known >= 0) return (uint16_t)known;
    if (grid->dimension_count == UINT16_MAX)
        ort_raise(assembly->scope, ORTHANT_INVALID, "the grid is past the limit of %d dimensions", UINT16_MAX);
    grid->dimensions =
        append(assembly->scope, assembly->dimensions, &(ort_dimension){name, length}, sizeof(ort_dimension));
    return (uint16_t)grid->dimension_count++;
}

ort_grid_variable ort_assembly_adopt(ort_assembly *assembly, const ort_grid *grid, ort_grid_variable variable) {
    for (uint16_t *d = variable.facts.dimensions; d < variable.facts.dimensions + variable.facts.rank; d++) {
        bool grows = *d == grid->growing;
        *d = ort_assembly_dimension(assembly, grid->dimensions[*d].name, grid->dimensions[*d].length);
        if (grows) assembly->grid.growing = *d;
    }
    return variable;
}

void ort_assembly_add(ort_assembly *assembly, ort_grid_variable variable, ort_box_reader read, void *context) {
    ort_grid *grid = &assembly->grid;
    if (ort_grid_find(grid, variable.name) >= 0)
        ort_raise(assembly->scope, ORTHANT_INVALID, "two variables would be called '%s'; rename one", variable.name);
    if (!variable.attributes) variable.attributes = "";
    if (!variable.facts.file_dtype) variable.facts.file_dtype = variable.dtype;
    variable.facts.position = (unsigned)grid->variable_count;
    append(assembly->scope, assembly->sources, &(source){read, context}, sizeof(source));
    grid->variables = append(assembly->scope, assembly->variables, &variable, sizeof variable);
    if (!ort_hashset_add(&assembly->by_name, ort_hash_bytes(variable.name, strlen(variable.name)),
                         ++grid->variable_count))
        ORTHANT_DO(assembly->scope, ort_no_memory(ort_scope_error(assembly->scope)));
}

void ort_assembly_refill(ort_assembly *assembly, size_t variable, ort_dtype dtype, ort_box_reader read, void *context) {
    ort_grid_variable *changed = ort_assembly_variable(assembly, variable);
    changed->dtype = changed->facts.file_dtype = dtype;
    ((source *)assembly->sources->bytes)[variable] = (source){read, context};
}

typedef struct array {
    const uint8_t *values;
    size_t size;
    unsigned rank;
    ort_box whole;
} array;

static ort_status read_array(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err) {
    (void)err;
    const array *self = context;
    unsigned outer = self->rank - (self->rank > 0);
    size_t run = (self->rank ? box->size[outer] : 1) * self->size;
    uint64_t at[ORTHANT_MAX_DIMENSIONS] = {0};
    do {
        size_t place = 0;
        for (unsigned d = 0; d < self->rank; d++) place = place * self->whole.size[d] + box->start[d] + at[d];
        out = mempcpy(out, self->values + place * self->size, run);
    } while (ort_next_position(at, box->size, outer));
    memset(states, ORTHANT_PRESENT, box->cells);
    return ORTHANT_OK;
}

void ort_assembly_add_array(ort_assembly *assembly, ort_grid_variable variable, const void *values) {
    array from = {values, ort_dtype_size(variable.dtype), variable.facts.rank,
                  ort_grid_whole(&assembly->grid, &variable.facts)};
    ort_assembly_add(assembly, variable, read_array, ort_scope_copy(assembly->scope, &from, sizeof from));
}

typedef struct loan {
    ort_grid *grid;
    size_t variable;
} loan;

static ort_status read_loan(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err) {
    const loan *self = context;
    return self->grid->read(self->grid, self->variable, box, out, states, err);
}

void ort_assembly_borrow(ort_assembly *assembly, ort_grid *grid, size_t variable) {
    ort_assembly_add(assembly, ort_assembly_adopt(assembly, grid, grid->variables[variable]), read_loan,
                     ort_scope_copy(assembly->scope, &(loan){grid, variable}, sizeof(loan)));
}

int ort_grid_find(const ort_grid *grid, const char *name) {
    return name ? ort_cf_find_variable(grid, name, strlen(name)) : -1;
}

ort_box ort_box_counted(ort_box box, unsigned rank) {
    box.cells = 1;
    for (unsigned d = 0; d < ORTHANT_MAX_DIMENSIONS; d++) {
        if (d >= rank) box.start[d] = 0, box.size[d] = 1;
        box.cells *= box.size[d];
    }
    return box;
}

ort_box ort_grid_whole(const ort_grid *grid, const ort_variable_facts *facts) {
    ort_box box = {0};
    for (unsigned d = 0; d < facts->rank; d++) box.size[d] = grid->dimensions[facts->dimensions[d]].length;
    return ort_box_counted(box, facts->rank);
}

bool ort_next_position(uint64_t *at, const uint64_t *size, unsigned rank) {
    while (rank--) {
        if (++at[rank] < size[rank]) return true;
        at[rank] = 0;
    }
    return false;
}

ort_box ort_first_slab(const ort_box *whole, unsigned rank, uint64_t cells) {
    ort_box slab = *whole;
    for (unsigned d = rank; whole->cells && d--;) {
        /* A power of two, so that slabs line up with leaves and chunks. */
        if (slab.size[d] > cells) slab.size[d] = (uint64_t)1 << (63 - __builtin_clzll(cells));
        cells /= slab.size[d];
    }
    return ort_box_counted(slab, rank);
}

void ort_next_slab(const ort_box *whole, unsigned rank, const ort_box *first, ort_box *slab) {
    for (unsigned d = rank; d--;) {
        slab->start[d] += first->size[d];
        bool done = slab->start[d] >= whole->size[d];
        if (done) slab->start[d] = 0;
        slab->size[d] = ORTHANT_MIN(first->size[d], whole->size[d] - slab->start[d]);
        *slab = ort_box_counted(*slab, rank);
        if (!done) return;
    }
    slab->cells = 0;
}

static ort_values read_after(ort_scope *scope, ort_grid *grid, size_t variable, const ort_box *box, size_t room,
                             ort_buffer *into) {
    ort_dtype dtype = grid->variables[variable].dtype;
    size_t bytes = box->cells * ort_dtype_size(dtype);
    uint8_t *data = (uint8_t *)ort_trap_memory(&scope->trap, ort_buffer_reset(into, room + bytes + box->cells)) + room;
    uint8_t *states = ort_dtype_read_as(dtype) == ORTHANT_FLOAT ? NULL : data + bytes;
    ORTHANT_DO(scope, ort_check_interrupt(ort_scope_error(scope)));
    if (box->cells) ORTHANT_DO(scope, grid->read(grid, variable, box, data, states, ort_scope_error(scope)));
    return (ort_values){dtype, box->cells, data, states};
}

ort_values ort_grid_read_box(ort_scope *scope, ort_grid *grid, size_t variable, const ort_box *box, ort_buffer *into) {
    return read_after(scope, grid, variable, box, 0, into);
}

double *ort_grid_read_floats(ort_scope *scope, ort_grid *grid, size_t variable, const ort_box *box, ort_buffer *into) {
    ort_values values = read_after(scope, grid, variable, box, box->cells * sizeof(double), into);
    double *floats = (double *)into->bytes;
    (void)ort_values_convert(&values, ORTHANT_DTYPE_FLOAT64, floats); /* large ints round, as in a query */
    for (size_t i = 0; values.states && i < values.count; i++)
        if (values.states[i]) floats[i] = NAN;
    return floats;
}

ort_box ort_first_tile(const ort_box *whole, unsigned rank, uint64_t cells) {
    enum { STEPS = 32 };
    ort_box tile = ort_first_slab(whole, rank, cells), step = *whole;
    uint64_t steps = ORTHANT_MIN(whole->size[0], (uint64_t)STEPS);
    if (tile.size[0] >= steps) return tile;
    step.size[0] = 1;
    tile = ort_first_slab(&step, rank, cells / steps);
    tile.size[0] = steps;
    return ort_box_counted(tile, rank);
}
