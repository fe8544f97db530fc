#include <string.h>

#include "dataset/lossy_marks.h"
#include "formats/out/assembly.h"
#include "formats/out/attributes.h"
#include "formats/out/rows.h"

enum { SLAB_VALUES = 1 << 22 };

typedef struct origin {
    int variable; /* -1: the position along a dimension that has no coordinate */
    unsigned rank, axes[ORTHANT_MAX_DIMENSIONS];
} origin;

typedef struct long_table {
    ort_grid *grid;
    ort_variable_facts loop;
    ort_box whole, first, slab;
    origin *origins;
    ort_buffer *values;
    ort_strings *dates;
} long_table;

static bool is_time(const ort_grid_variable *variable) { return variable->facts.role == ORTHANT_TIME; }

static ort_values read_origin(ort_scope *scope, long_table *self, const origin *from, const ort_box *box) {
    if (from->variable < 0) {
        uint64_t *places = ort_trap_memory(&scope->trap, ort_buffer_reset(self->values, box->cells * sizeof *places));
        for (size_t i = 0; i < box->cells; i++) places[i] = box->start[0] + i;
        return (ort_values){ORTHANT_DTYPE_INT64, box->cells, places};
    }
    const ort_grid_variable *variable = &self->grid->variables[from->variable];
    if (!is_time(variable)) return ort_grid_read_box(scope, self->grid, (size_t)from->variable, box, self->values);
    ort_scalar *times =
        (ort_scalar *)ort_grid_read_floats(scope, self->grid, (size_t)from->variable, box, self->values);
    uint8_t *states = (uint8_t *)(times + box->cells);
    ort_strings_clear(self->dates);
    for (size_t i = 0; i < box->cells; i++) {
        double moment = ort_clock_decode(&variable->facts.clock, times[i].f);
        ort_short_text date = ort_format_moment(variable->facts.clock.calendar, moment);
        states[i] = moment == moment ? ORTHANT_PRESENT : ORTHANT_NULL;
        if (!ort_strings_intern(self->dates, date.text, states[i] ? 0 : strlen(date.text), &times[i].s))
            ORTHANT_DO(scope, ort_no_memory(ort_scope_error(scope)));
    }
    return (ort_values){ORTHANT_DTYPE_STRING, box->cells, times, states};
}

static void add_broadcast(ort_scope *scope, long_table *self, const origin *from, ort_rows_column *cells) {
    ort_box box = {0};
    uint64_t strides[ORTHANT_MAX_DIMENSIONS] = {0}, at[ORTHANT_MAX_DIMENSIONS] = {0}, stride = 1;
    for (unsigned d = from->rank; d--; stride *= box.size[d]) {
        box.start[d] = self->slab.start[from->axes[d]];
        box.size[d] = self->slab.size[from->axes[d]];
        strides[from->axes[d]] += stride;
    }
    box = ort_box_counted(box, from->rank);
    ort_values values = read_origin(scope, self, from, &box);
    unsigned rank = self->loop.rank, outer = rank - (rank && strides[rank - 1] == 1);
    do {
        size_t place = 0;
        for (unsigned d = 0; d < outer; d++) place += at[d] * strides[d];
        ort_rows_put(cells, &values, place, outer < rank ? self->slab.size[outer] : 1);
    } while (ort_next_position(at, self->slab.size, outer));
}

static bool fill(ort_rows *rows) {
    long_table *self = rows->source;
    if (!self->slab.cells) return false;
    for (size_t i = 0; i < rows->column_count; i++)
        add_broadcast(rows->scope, self, &self->origins[i], &rows->columns[i]);
    rows->filled += self->slab.cells;
    ort_next_slab(&self->whole, self->loop.rank, &self->first, &self->slab);
    return true;
}

/* False if the variable has a dimension that the rows lack. */
static bool add_variable(ort_rows *rows, size_t number) {
    long_table *self = rows->source;
    const ort_grid_variable *variable = &self->grid->variables[number];
    origin from = {(int)number, variable->facts.rank};
    for (unsigned d = 0; d < from.rank; d++) {
        unsigned *axis = &from.axes[d];
        while (*axis < self->loop.rank && self->loop.dimensions[*axis] != variable->facts.dimensions[d]) ++*axis;
        if (*axis == self->loop.rank) return false;
    }
    json_t *attributes = ort_scope_parse(rows->scope, variable->attributes);
    ort_drop_storage_attributes(attributes);
    if (is_time(variable)) json_object_del(attributes, "units");
    if (variable->facts.loss.error > 0) {
        ort_scope_set(rows->scope, attributes, "max_abs_error",
                      json_real(variable->facts.loss.error + ort_marked_error(attributes)));
        ort_scope_say(rows->scope, "the values of '%s' are only within %g of their originals", variable->name,
                      variable->facts.loss.bound);
    }
    self->origins[rows->column_count] = from;
    ort_rows_add_column(rows, (ort_field){variable->name, ort_scope_dump(rows->scope, attributes),
                                          is_time(variable) ? ORTHANT_DTYPE_STRING : variable->dtype});
    return true;
}

/* Bounds are passed over, since they may be larger than what they describe. */
static ort_variable_facts largest_variable(ort_scope *scope, const ort_grid *grid) {
    bool *are_bounds = ort_scope_zeroed(scope, grid->variable_count + 1, sizeof *are_bounds);
    for (size_t i = 0; i < grid->variable_count; i++) {
        const json_t *bounds = json_object_get(ort_scope_parse(scope, grid->variables[i].attributes), "bounds");
        are_bounds[1 + ort_grid_find(grid, json_string_value(bounds))] = true;
    }
    ort_variable_facts largest = {0};
    for (size_t i = 0; i < grid->variable_count; i++) {
        const ort_variable_facts *facts = &grid->variables[i].facts;
        uint64_t cells = ort_grid_whole(grid, facts).cells, most = ort_grid_whole(grid, &largest).cells;
        if (!are_bounds[1 + i] && (!largest.rank || cells > most || (cells == most && facts->rank > largest.rank)))
            largest = *facts;
    }
    return largest;
}

ort_rows *ort_rows_of_grid(ort_scope *scope, ort_grid *grid) {
    size_t most = grid->variable_count + ORTHANT_MAX_DIMENSIONS;
    long_table *self = ort_scope_zeroed(scope, 1, sizeof *self);
    *self = (long_table){grid, largest_variable(scope, grid), .origins = ort_scope_zeroed(scope, most, sizeof(origin)),
                         .values = ort_scope_buffer(scope), .dates = ort_scope_strings(scope)};
    ort_rows *rows = ort_rows_make(scope, "cells", most, fill, self);
    rows->attributes = grid->attributes;
    bool *added = ort_scope_zeroed(scope, grid->variable_count, sizeof *added);
    for (unsigned d = 0; d < self->loop.rank; d++) {
        const char *name = grid->dimensions[self->loop.dimensions[d]].name;
        int coordinate = ort_cf_coordinate(grid, self->loop.dimensions[d]);
        if (coordinate >= 0) {
            added[coordinate] = add_variable(rows, (size_t)coordinate);
        } else {
            self->origins[rows->column_count] = (origin){-1, 1, {d}};
            if (ort_grid_find(grid, name) >= 0) name = ort_scope_print(scope, "%s_index", name);
            ort_rows_add_column(rows, (ort_field){name, .dtype = ORTHANT_DTYPE_INT64});
        }
    }
    for (size_t i = 0; i < grid->variable_count; i++)
        if (!added[i] && !add_variable(rows, i))
            ort_scope_say(scope, "left out '%s': it has a dimension that the table's rows lack",
                          grid->variables[i].name);
    self->whole = ort_grid_whole(grid, &self->loop);
    self->slab = self->first = ort_first_slab(&self->whole, self->loop.rank, SLAB_VALUES / most + 1);
    return rows;
}
