#include "views/axis_union.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "formats/out/attributes.h"
#include "formats/out/rows.h"
#include "views/step_dates.h"

enum { CIRCLE = 360, PARTS_OF_A_CELL = 1000 };

/* Times are moments. */
typedef struct step {
    ort_scalar value;
    double bounds[2];
} step;

typedef struct uniting {
    ort_scope *scope;
    const char *dimension, *first_name;
    ort_grid *first;
    const ort_grid_variable *coordinate; /* the first grid's */
    ort_type type;
    ort_buffer *steps; /* rising */
    double cell, centre;
    bool falling, bounded, whole_numbers, all_float32;
    bool by_middles; /* a time that is stamped at the ends of its steps is united by their middles */
} uniting;

static int by_value(const void *a, const void *b, void *type) {
    return ort_scalar_compare(*(const ort_type *)type, ((const step *)a)->value, ((const step *)b)->value);
}

static size_t step_count(const uniting *self) { return self->steps->size / sizeof(step); }

static double *read_numbers(ort_scope *scope, ort_grid *grid, int variable, const ort_variable_facts *coordinate) {
    if (coordinate->role == ORTHANT_TIME) return ort_read_moments(scope, grid, (size_t)variable, &coordinate->clock);
    ort_box whole = ort_grid_whole(grid, &grid->variables[variable].facts);
    return ort_grid_read_floats(scope, grid, (size_t)variable, &whole, ort_scope_buffer(scope));
}

/* In the grid's own order. */
static step *read_steps(uniting *self, ort_grid *grid, int coordinate, const char *name) {
    ort_scope *scope = self->scope;
    const ort_variable_facts *facts = &grid->variables[coordinate].facts;
    ort_box whole = ort_grid_whole(grid, facts);
    step *steps = ort_scope_zeroed(scope, whole.cells, sizeof *steps);
    int bounds = self->type == ORTHANT_STR ? -1 : ort_grid_bounds(scope, grid, (size_t)coordinate);
    const double *edges = bounds < 0 ? NULL : read_numbers(scope, grid, bounds, facts);
    const double *middles = self->by_middles ? ort_step_middles(scope, grid, (size_t)coordinate) : NULL;
    const ort_scalar *values =
        self->type == ORTHANT_STR
            ? ort_grid_read_box(scope, grid, (size_t)coordinate, &whole, ort_scope_buffer(scope)).data
            : (const void *)(middles ?: read_numbers(scope, grid, coordinate, facts));
    for (size_t i = 0; i < whole.cells; i++) {
        steps[i] = (step){values[i], {edges ? edges[2 * i] : NAN, edges ? edges[2 * i + 1] : NAN}};
        if (self->type == ORTHANT_STR) continue;
        if (!isfinite(values[i].f))
            ort_raise(scope, ORTHANT_BAD_DATA, "'%s' of '%s' has a missing value", self->dimension, name);
        if (i && values[i].f != values[i - 1].f) self->cell = fmin(self->cell, fabs(values[i].f - values[i - 1].f));
    }
    self->whole_numbers &= ort_dtype_read_as(grid->variables[coordinate].dtype) == ORTHANT_INT;
    self->all_float32 &= grid->variables[coordinate].dtype == ORTHANT_DTYPE_FLOAT32;
    return steps;
}

static bool is_among(const uniting *self, size_t count, ort_scalar value) {
    const step *steps = (const step *)self->steps->bytes;
    double tolerance = self->type == ORTHANT_STR ? 0 : (isfinite(self->cell) ? self->cell : 1) / PARTS_OF_A_CELL;
    ort_scalar low = value, high = value;
    if (self->type != ORTHANT_STR) low.f -= tolerance, high.f += tolerance;
    size_t first = 0;
    for (size_t end = count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (ort_scalar_compare(self->type, steps[middle].value, low) < 0) first = middle + 1;
        else end = middle;
    }
    return first < count && ort_scalar_compare(self->type, steps[first].value, high) <= 0;
}

static void add_steps(uniting *self, step *steps, size_t count, const char *name) {
    size_t known = step_count(self), between = 0;
    bool is_longitude = known && self->coordinate->facts.role == ORTHANT_LONGITUDE;
    for (step *next = steps; next < steps + count; next++) {
        double turn = is_longitude ? -CIRCLE * round((next->value.f - self->centre) / CIRCLE) : 0;
        if (is_longitude) next->value.f += turn, next->bounds[0] += turn, next->bounds[1] += turn;
        /* An axis that jumps at the seam, as 350, 0, 10 does, may have the step a turn away. */
        bool found = false;
        for (int turns = -is_longitude; turns <= is_longitude; turns++)
            found |= is_among(self, known, turns ? (ort_scalar){.f = next->value.f + turns * CIRCLE} : next->value);
        if (found) continue;
        const step *united = (const step *)self->steps->bytes;
        between += known && self->type != ORTHANT_STR && united[0].value.f < next->value.f &&
                   next->value.f < united[known - 1].value.f;
        self->bounded &= !isnan(next->bounds[0]);
        ort_buffer_add(self->steps, next, sizeof *next);
        ORTHANT_DO(self->scope, ort_buffer_status(self->steps, ort_scope_error(self->scope)));
    }
    if (between && step_count(self) - known == count)
        ort_scope_say(
            self->scope,
            "the values of '%s' in '%s' lie between those in '%s', and match none; a query with --with and .interp() or .nearest() joins different grids",
            self->dimension, name, self->first_name);
    if (step_count(self)) qsort_r(self->steps->bytes, step_count(self), sizeof(step), by_value, &self->type);
}

static ort_calendar calendar_of(const ort_grid_variable *coordinate) {
    ort_calendar calendar = coordinate->facts.clock.calendar;
    return calendar == ORTHANT_PROLEPTIC_GREGORIAN ? ORTHANT_STANDARD : calendar;
}

static void check_alike(const uniting *self, const ort_grid_variable *other, const char *name) {
    const ort_grid_variable *first = self->coordinate;
    const char *problem =
        !first != !other                                                                   ? "only one has a coordinate"
        : !first                                                                           ? NULL
        : (first->dtype == ORTHANT_DTYPE_STRING) != (other->dtype == ORTHANT_DTYPE_STRING) ? "only one holds strings"
        : (first->facts.role == ORTHANT_TIME) != (other->facts.role == ORTHANT_TIME)       ? "only one holds times"
        : first->facts.role == ORTHANT_TIME && calendar_of(first) != calendar_of(other)    ? "their calendars differ"
                                                                                           : NULL;
    if (problem)
        ort_raise(self->scope, ORTHANT_BAD_DATA, "cannot unite '%s' of '%s' and of '%s': %s", self->dimension,
                  self->first_name, name, problem);
}

static void check_units(const uniting *self, const ort_grid_variable *other, const char *name) {
    if (!other || other->facts.role == ORTHANT_TIME) return;
    ort_scope *scope = self->scope;
    const char *first = ort_attribute_text(ort_scope_parse(scope, self->coordinate->attributes), "units"),
               *second = ort_attribute_text(ort_scope_parse(scope, other->attributes), "units");
    bool differ;
    ORTHANT_DO(scope, ort_units_differ_in_scale(first, second, &differ, ort_scope_error(scope)));
    if (differ)
        ort_raise(scope, ORTHANT_BAD_DATA, "cannot unite '%s' of '%s' and of '%s': one is in %s and the other in %s",
                  self->dimension, self->first_name, name, first, second);
}

/* The coordinate, or with `each` 2 its bounds. */
static void add_united(ort_assembly *frame, const uniting *self, const ort_grid_variable *model, size_t each) {
    ort_scope *scope = self->scope;
    const ort_variable_facts *facts = &self->coordinate->facts;
    size_t count = step_count(self);
    bool ints = each == 1 && self->whole_numbers && facts->role != ORTHANT_TIME;
    ort_scalar *values = ort_scope_zeroed(scope, count * each, sizeof *values);
    bool is_float32 = self->all_float32 && model->dtype == ORTHANT_DTYPE_FLOAT32 && facts->role != ORTHANT_TIME;
    float *narrow = is_float32 ? ort_scope_zeroed(scope, count * each, sizeof *narrow) : NULL;
    for (size_t i = 0; i < count * each; i++) {
        const step *from = (const step *)self->steps->bytes + (self->falling ? count - 1 - i / each : i / each);
        values[i] = each == 1 ? from->value : (ort_scalar){.f = from->bounds[i % 2]};
        if (facts->role == ORTHANT_TIME) values[i].f = ort_clock_encode(&facts->clock, values[i].f);
        if (ints) values[i].i = (int64_t)values[i].f;
        if (narrow) narrow[i] = (float)values[i].f;
    }
    ort_grid_variable variable = ort_assembly_adopt(frame, self->first, *model);
    json_t *attributes = ort_scope_parse(scope, model->attributes),
           *bounds = json_incref(json_object_get(attributes, "bounds"));
    ort_drop_storage_attributes(attributes);
    ort_drop_references(attributes);
    if (bounds && self->bounded) ort_scope_set(scope, attributes, "bounds", bounds);
    else json_decref(bounds);
    variable.attributes = ort_scope_dump(scope, attributes);
    variable.dtype = variable.facts.file_dtype =
        narrow ? ORTHANT_DTYPE_FLOAT32 : ort_dtype_for(ints ? ORTHANT_INT : self->type);
    ort_assembly_add_array(frame, variable, narrow ? (void *)narrow : values);
}

static void start(uniting *self, ort_grid *grid, const ort_grid_variable *coordinate, const char *name) {
    self->first = grid;
    self->first_name = name;
    self->coordinate = coordinate;
    self->type = coordinate && coordinate->dtype == ORTHANT_DTYPE_STRING ? ORTHANT_STR : ORTHANT_FLOAT;
}

/* `query --out` gives a dimension that had no coordinate its indices as one. */
static bool holds_positions(ort_scope *scope, ort_grid *grid, int coordinate, uint64_t length) {
    const ort_grid_variable *variable = &grid->variables[coordinate];
    if (ort_dtype_read_as(variable->dtype) != ORTHANT_INT || variable->facts.role != ORTHANT_PLAIN) return false;
    const double *values = read_numbers(scope, grid, coordinate, &variable->facts);
    for (size_t i = 0; i < ort_grid_whole(grid, &variable->facts).cells; i++)
        if (!(values[i] >= 0 && values[i] < (double)length)) return false;
    return true;
}

/* Of the dimension, among the grids in which it has no coordinate. */
static uint64_t longest_bare(const char *dimension, ort_grid *const *grids, size_t count) {
    uint64_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        int number = ort_cf_find_dimension(grids[i], dimension);
        if (number >= 0 && ort_cf_coordinate(grids[i], number) < 0)
            longest = ORTHANT_MAX(longest, grids[i]->dimensions[number].length);
    }
    return longest;
}

static int time_along(const ort_grid *grid, const char *dimension) {
    int number = ort_cf_find_dimension(grid, dimension), coordinate = number < 0 ? -1 : ort_cf_coordinate(grid, number);
    return coordinate >= 0 && grid->variables[coordinate].facts.role == ORTHANT_TIME ? coordinate : -1;
}

/* Whether some grids stamp their steps at the end and others do not. A copy of such an axis that has lost its bounds
 * counts as its original, as it does in a join. */
static bool mixes_stamps(ort_scope *scope, const char *dimension, ort_grid *const *grids, size_t count) {
    bool *at_end = ort_scope_zeroed(scope, count, sizeof *at_end);
    const double *model = NULL;
    uint64_t length = 0;
    for (size_t i = 0; i < count; i++) {
        int time = time_along(grids[i], dimension);
        at_end[i] = time >= 0 && ort_step_middles(scope, grids[i], (size_t)time);
        if (!at_end[i] || model) continue;
        model = read_numbers(scope, grids[i], time, &grids[i]->variables[time].facts);
        length = ort_grid_whole(grids[i], &grids[i]->variables[time].facts).cells;
    }
    for (size_t i = 0; model && i < count; i++) {
        int time = time_along(grids[i], dimension);
        if (time < 0 || at_end[i]) continue;
        const ort_variable_facts *facts = &grids[i]->variables[time].facts;
        if (ort_grid_bounds(scope, grids[i], (size_t)time) >= 0 || ort_grid_whole(grids[i], facts).cells != length ||
            memcmp(model, read_numbers(scope, grids[i], time, facts), length * sizeof *model) != 0)
            return true;
    }
    return false;
}

ort_grid *ort_unite_axis(ort_assembly *frame, const char *dimension, ort_grid *const *grids,
                         const ort_named_dataset *names, size_t count) {
    uniting self = {frame->scope,
                    dimension,
                    .steps = ort_scope_buffer(frame->scope),
                    .cell = INFINITY,
                    .bounded = true,
                    .whole_numbers = true,
                    .all_float32 = true,
                    .by_middles = mixes_stamps(frame->scope, dimension, grids, count)};
    uint64_t longest = longest_bare(dimension, grids, count), first_length = 0;
    for (size_t i = 0; i < count; i++) {
        int number = ort_cf_find_dimension(grids[i], dimension);
        if (number < 0) continue;
        int coordinate = ort_cf_coordinate(grids[i], number);
        if (coordinate >= 0 && longest && holds_positions(self.scope, grids[i], coordinate, longest)) continue;
        const ort_grid_variable *variable = coordinate < 0 ? NULL : &grids[i]->variables[coordinate];
        uint64_t length = grids[i]->dimensions[number].length;
        bool is_first = !self.first;
        if (is_first) start(&self, grids[i], variable, names[i].name), first_length = length;
        check_alike(&self, variable, names[i].name);
        check_units(&self, variable, names[i].name);
        if (!variable || !length) continue;
        step *steps = read_steps(&self, grids[i], coordinate, names[i].name);
        if (!step_count(&self) && self.type == ORTHANT_FLOAT) {
            self.falling = steps[0].value.f > steps[length - 1].value.f;
            self.centre = (steps[0].value.f + steps[length - 1].value.f) / 2;
        }
        add_steps(&self, steps, length, names[i].name);
    }
    ort_assembly_dimension(frame, dimension, self.coordinate ? step_count(&self) : longest);
    if (!self.coordinate) return NULL;
    size_t coordinate = (size_t)(self.coordinate - self.first->variables);
    if (step_count(&self) == first_length) return self.first;
    int bounds = ort_grid_bounds(self.scope, self.first, coordinate);
    self.bounded &= bounds >= 0;
    add_united(frame, &self, self.coordinate, 1);
    if (self.bounded) add_united(frame, &self, &self.first->variables[bounds], 2);
    return NULL;
}
