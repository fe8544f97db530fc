/* Coordinates are read whole while a query compiles. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/time_axis.h"
#include "compile/deferred.h"
#include "compile/grids/grids.h"
#include "dataset/variable_reader.h"

const ort_column *ort_find_variable(ort_compiler *c, ort_dataset *dataset, const char *name) {
    const ort_column *variable = ort_column_by_name(c, dataset, name);
    ort_program *program = c->program;
    size_t known = 0;
    while (known < program->variable_count && program->variables[known] != variable) known++;
    if (variable && known == program->variable_count) {
        program->variables = ort_grow(c, program->variables, known, sizeof(void *));
        program->variables[program->variable_count++] = variable;
    }
    return ort_want_column(c, dataset, variable);
}

int ort_find_dimension(const ort_dataset *dataset, const char *name) {
    for (size_t d = 0; d < dataset->dimension_count; d++)
        if (strcmp(dataset->dimensions[d].name, name) == 0) return (int)d;
    return -1;
}

ort_type ort_variable_type(ort_compiler *c, const ort_column *variable) {
    const ort_abstract *all = &variable->streams->root.abstract;
    ort_type type = ort_dtype_read_as(variable->dtype);
    if (all->oversize && type == ORTHANT_INT)
        ort_refuse(c, "export it with `orthant subset`",
                   "'%s' holds a uint64 of 2^63 or more, too large for a query's 64-bit ints", variable->name);
    bool has_missing = ort_abstract_has_gaps(all, ort_layout_whole(&variable->layout).cells);
    return variable->facts.role == ORTHANT_TIME || (type != ORTHANT_STR && has_missing) ? ORTHANT_FLOAT
           : type == ORTHANT_BOOL                                                       ? ORTHANT_INT
                                                                                        : type;
}

static ort_lookup_table *new_table(ort_compiler *c, size_t count) {
    ort_lookup_table *table = ort_trap_memory(
        c->graph.trap, ort_arena_zeroed(c->graph.arena, sizeof *table + (count + 1) * sizeof *table->items));
    table->count = ORTHANT_MAX(count, 1);
    return table;
}

ort_lookup_table *ort_read_table(ort_compiler *c, ort_dataset *dataset, const ort_column *variable, ort_box box,
                                 ort_type type, const ort_clock *clock) {
    ort_trap *trap = c->graph.trap;
    ort_lookup_table *table = new_table(c, box.cells);
    if (!box.cells) return table;
    uint8_t *states = ort_trap_memory(trap, ort_arena_zeroed(c->graph.arena, box.cells));
    ort_dtype dtype = type == ORTHANT_STR   ? ORTHANT_DTYPE_STRING
                      : type == ORTHANT_INT ? ORTHANT_DTYPE_INT64
                                            : ORTHANT_DTYPE_FLOAT64;
    ort_variable_reader *reader;
    ort_trap_check(trap,
                   ort_variable_reader_open(dataset->store, variable, &c->program->strings, 0, &reader, trap->err));
    ort_status status = ort_variable_read(reader, &box, dtype, table->items, states, trap->err);
    ort_variable_reader_close(reader);
    ort_trap_check(trap, status);
    for (size_t i = 0; clock && i < box.cells; i++) table->items[i].f = ort_clock_decode(clock, table->items[i].f);
    return table;
}

static ort_lookup_table *read_whole(ort_compiler *c, ort_dataset *dataset, const ort_column *variable, ort_type type,
                                    const ort_clock *clock) {
    return ort_read_table(c, dataset, variable, ort_layout_whole(&variable->layout), type, clock);
}

ort_coordinate *ort_read_coordinate(ort_compiler *c, ort_dataset *dataset, size_t dimension,
                                    const ort_column *variable) {
    ort_coordinate *known = c->coordinates;
    while (known && (known->dataset != dataset || known->dimension != dimension || known->variable != variable))
        known = known->next;
    if (known) return known;
    const ort_dimension *along = &dataset->dimensions[dimension];
    known = ort_graph_allocate(&c->graph, sizeof *known);
    *known = (ort_coordinate){dataset,
                              variable,
                              dimension,
                              along->length,
                              variable ? variable->name : along->name,
                              variable ? ort_variable_type(c, variable) : ORTHANT_INT,
                              .next = c->coordinates};
    if (variable && variable->facts.role == ORTHANT_TIME)
        known->clock =
            memcpy(ort_graph_allocate(&c->graph, sizeof(ort_clock)), &variable->facts.clock, sizeof(ort_clock));
    ort_lookup_table *values =
        variable ? read_whole(c, dataset, variable, known->type, known->clock) : new_table(c, along->length);
    for (size_t i = 0; !variable && i < along->length; i++) values->items[i].i = (int64_t)i;
    known->values = values;
    return c->coordinates = known;
}

ort_coordinate *ort_coordinate_of(ort_compiler *c, ort_dataset *dataset, size_t dimension, const ort_column *variable) {
    const ort_dimension *along = &dataset->dimensions[dimension];
    if (along->length > ORTHANT_MAX_AXIS_STEPS)
        ort_graph_refuse_limit(&c->graph, "compare its values with < and >",
                               "'%s' is past the limit of %d steps for a coordinate that is searched", along->name,
                               ORTHANT_MAX_AXIS_STEPS);
    return ort_read_coordinate(c, dataset, dimension, variable);
}

const ort_column *ort_axis_variable(ort_compiler *c, ort_dataset *dataset, size_t dimension) {
    const ort_column *variable = ort_find_variable(c, dataset, dataset->dimensions[dimension].name);
    return variable && variable->facts.rank == 1 && variable->facts.dimensions[0] == dimension ? variable : NULL;
}

ort_coordinate *ort_axis_of(ort_compiler *c, ort_dataset *dataset, size_t dimension) {
    return ort_coordinate_of(c, dataset, dimension, ort_axis_variable(c, dataset, dimension));
}

static double number_at(const ort_coordinate *coordinate, size_t i) {
    return coordinate->type == ORTHANT_FLOAT ? coordinate->values->items[i].f : (double)coordinate->values->items[i].i;
}

static bool is_longitude(const ort_coordinate *coordinate) {
    return coordinate->variable && coordinate->variable->facts.role == ORTHANT_LONGITUDE &&
           coordinate->type != ORTHANT_STR;
}

/* The signed way from step i to the next; longitudes may jump by a turn between them. */
static double gap_after(const ort_coordinate *coordinate, size_t i) {
    double gap = number_at(coordinate, i + 1) - number_at(coordinate, i);
    return is_longitude(coordinate) && fabs(gap) > 180 && fabs(gap) < 360 ? gap - copysign(360, gap) : gap;
}

static int by_value(const void *first, const void *second) {
    const ort_step *a = first, *b = second;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : (a->index > b->index) - (a->index < b->index);
}

static void find_steps(ort_compiler *c, ort_coordinate *coordinate) {
    if (coordinate->steps) return;
    if (coordinate->type == ORTHANT_STR)
        ort_refuse(c, "compare it with ==, or use .at()", "'%s' holds strings, which have no nearest and no bounds",
                   coordinate->name);
    ort_step *steps =
        ort_trap_memory(c->graph.trap, ort_arena_vector(c->graph.arena, coordinate->length * sizeof *steps));
    size_t count = 0;
    double least = INFINITY, widest = 0;
    for (size_t i = 0; i < coordinate->length; i++) {
        double value = number_at(coordinate, i), gap = i ? fabs(gap_after(coordinate, i - 1)) : 0;
        if (gap > 0) least = fmin(least, gap), widest = fmax(widest, gap);
        if (isfinite(value))
            steps[count++] = (ort_step){is_longitude(coordinate) ? ort_within_circle(value) : value, (int64_t)i};
    }
    qsort(steps, count, sizeof *steps, by_value);
    for (size_t i = 0; i < count; i++)
        if (!i || steps[i].value != steps[coordinate->step_count - 1].value) steps[coordinate->step_count++] = steps[i];
    coordinate->steps = steps;
    coordinate->least_gap = widest > 0 ? least : 1;
    coordinate->widest_gap = widest;
}

bool ort_repeats_a_value(ort_compiler *c, const ort_coordinate *coordinate) {
    if (!coordinate->variable) return false;
    ort_scalar *sorted = new_table(c, coordinate->length)->items;
    memcpy(sorted, coordinate->values->items, coordinate->length * sizeof *sorted);
    qsort(sorted, coordinate->length, sizeof *sorted, ort_by_bits);
    for (size_t i = 1; i < coordinate->length; i++)
        if (sorted[i].i == sorted[i - 1].i && !(coordinate->type == ORTHANT_FLOAT && isnan(sorted[i].f))) return true;
    return false;
}

bool ort_coordinate_falls(const ort_coordinate *coordinate) {
    return coordinate->type != ORTHANT_STR && coordinate->length > 1 && gap_after(coordinate, 0) < 0;
}

bool ort_closes_circle(ort_compiler *c, ort_coordinate *coordinate) {
    if (!is_longitude(coordinate) || coordinate->length < 2) return false;
    find_steps(c, coordinate);
    double covered = 0;
    for (size_t i = 0; i + 1 < coordinate->length; i++) covered += gap_after(coordinate, i);
    double seam = 360 - fabs(covered);
    return seam > coordinate->least_gap / 2 && seam < 1.5 * coordinate->widest_gap;
}

ort_node *ort_search_over(ort_compiler *c, ort_coordinate *coordinate, ort_search_mode mode, bool exact) {
    find_steps(c, coordinate);
    ort_axis_search search;
    memset(&search, 0, sizeof search); /* its padding too, since its bytes are its identity */
    search.mode = mode;
    search.is_longitude = is_longitude(coordinate);
    search.tolerance = 1.001 * coordinate->widest_gap;
    if (mode == ORTHANT_SEARCH_NEAREST)
        search.tolerance = exact                        ? coordinate->least_gap / 1000
                           : coordinate->step_count > 1 ? coordinate->widest_gap
                                                        : INFINITY;
    search.count = coordinate->step_count;
    search.steps = coordinate->steps;
    return ort_constant(&c->graph, ORTHANT_INT, (ort_scalar){.p = ort_intern_bytes(c, &search, sizeof search)});
}

const char *ort_text_attribute(ort_compiler *c, const char *attributes, const char *name) {
    if (!attributes || !*attributes) return "";
    json_t *all = ort_trap_memory(c->graph.trap, json_loads(attributes, JSON_ALLOW_NUL, NULL));
    const char *text = json_string_value(json_object_get(all, name)) ?: "";
    text = ort_arena_text(c->graph.arena, text, strlen(text));
    json_decref(all);
    return ort_trap_memory(c->graph.trap, (void *)text);
}

const ort_column *ort_bounds_variable(ort_compiler *c, const ort_coordinate *coordinate) {
    const char *name = coordinate->variable ? ort_text_attribute(c, coordinate->variable->attributes, "bounds") : "";
    const ort_column *bounds = *name ? ort_find_variable(c, coordinate->dataset, name) : NULL;
    return bounds && bounds->facts.rank == 2 && bounds->facts.dimensions[0] == coordinate->dimension &&
                   bounds->layout.extent[1] == 2 && bounds->dtype != ORTHANT_DTYPE_STRING
               ? bounds
               : NULL;
}

static const ort_clock *clock_of_bounds(const ort_coordinate *coordinate, const ort_column *bounds) {
    return coordinate->clock && bounds->facts.role == ORTHANT_TIME ? &bounds->facts.clock : coordinate->clock;
}

/* Two numbers for each step; NULL if only midpoints can tell. */
static const double *bounds_in_pairs(ort_compiler *c, const ort_coordinate *coordinate, const ort_column *stored) {
    if (stored)
        return &read_whole(c, coordinate->dataset, stored, ORTHANT_FLOAT, clock_of_bounds(coordinate, stored))
                    ->items->f;
    if (!coordinate->clock) return NULL;
    double *pairs = &new_table(c, 2 * coordinate->length)->items->f;
    return ort_infer_time_bounds(coordinate->clock->calendar, &coordinate->values->items->f, coordinate->length, pairs)
               ? pairs
               : NULL;
}

static double decoded_extreme(const ort_column *variable, const ort_clock *clock, bool largest) {
    const ort_abstract *all = &variable->streams->root.abstract;
    ort_scalar extreme = largest ? all->max : all->min;
    return ort_clock_decode(clock, all->floats ? extreme.f : (double)extreme.i);
}

/* Most axes plainly stop short of their last bound, and their bounds need not be read. */
static bool stops_short(const ort_coordinate *time, const ort_column *bounds) {
    const ort_clock *clock = clock_of_bounds(time, bounds);
    double end = decoded_extreme(bounds, clock, true),
           mean_width = (end - decoded_extreme(bounds, clock, false)) / (double)time->length;
    return end - decoded_extreme(time->variable, time->clock, true) > mean_width / 100;
}

ort_coordinate *ort_dated(ort_compiler *c, ort_coordinate *coordinate) {
    if (coordinate->dated) return coordinate->dated;
    coordinate->dated = coordinate;
    const ort_column *stored = coordinate->clock && coordinate->length ? ort_bounds_variable(c, coordinate) : NULL;
    if (!stored || stops_short(coordinate, stored)) return coordinate;
    const double *pairs = bounds_in_pairs(c, coordinate, stored);
    if (!ort_is_stamped_at_end(&coordinate->values->items->f, pairs, coordinate->length)) return coordinate;
    ort_lookup_table *middles = new_table(c, coordinate->length);
    for (size_t i = 0; i < coordinate->length; i++)
        middles->items[i].f = isnan(number_at(coordinate, i)) ? NAN : ort_middle_of_step(pairs, i);
    ort_coordinate *dated = ort_graph_allocate(&c->graph, sizeof *dated);
    *dated = (ort_coordinate){coordinate->dataset, coordinate->variable, coordinate->dimension, coordinate->length,
                              coordinate->name,    coordinate->type,     coordinate->clock,     middles,
                              .dated = dated};
    return coordinate->dated = dated;
}

ort_coordinate *ort_middles_of(ort_compiler *c, ort_dataset *dataset, const ort_column *time) {
    size_t dimension = time->facts.dimensions[0];
    ort_coordinate unread = {dataset, time, dimension, dataset->dimensions[dimension].length,
                             .clock = &time->facts.clock};
    const ort_column *bounds = ort_bounds_variable(c, &unread);
    if (!bounds || stops_short(&unread, bounds)) return NULL;
    ort_coordinate *stamps = ort_read_coordinate(c, dataset, dimension, time), *dated = ort_dated(c, stamps);
    return dated == stamps ? NULL : dated;
}

ort_node *ort_middle_of_scalar(ort_compiler *c, ort_dataset *dataset, const ort_column *time) {
    const char *name = ort_text_attribute(c, time->attributes, "bounds");
    const ort_column *bounds = *name ? ort_find_variable(c, dataset, name) : NULL;
    if (!bounds || bounds->facts.role != ORTHANT_TIME || ort_layout_whole(&bounds->layout).cells != 2) return NULL;
    const double *stamp = &read_whole(c, dataset, time, ORTHANT_FLOAT, &time->facts.clock)->items->f,
                 *pair = &read_whole(c, dataset, bounds, ORTHANT_FLOAT, &bounds->facts.clock)->items->f;
    return ort_is_stamped_at_end(stamp, pair, 1) ? FLOAT(c, ort_middle_of_step(pair, 0)) : NULL;
}

/* Files write the cell about 0 degrees as (359.5, 0.5) too. It is then what lies outside its bounds. */
static void unwrap_bounds(double centre, double *low, double *high) {
    double width = *high - *low, along = ort_within_circle(centre - *low), west = *high;
    if (!(width > 180 && width < 360) || (along > 0 && along < width)) return;
    *low = west - 360 * ceil((west - centre) / 360);
    *high = *low + (360 - width);
}

const ort_lookup_table *ort_coordinate_bounds(ort_compiler *c, ort_coordinate *coordinate, bool upper) {
    if (coordinate->bounds[0]) return coordinate->bounds[upper];
    find_steps(c, coordinate);
    size_t length = coordinate->length;
    const ort_column *stored = ort_bounds_variable(c, coordinate);
    if (!stored && length == 1)
        ort_refuse(c, "write its size as a number", "'%s' has one value and no bounds", coordinate->name);
    const double *pairs = bounds_in_pairs(c, coordinate, stored);
    ort_lookup_table *low = new_table(c, length), *high = new_table(c, length);
    for (size_t i = 0; i < length; i++) {
        double a = pairs ? pairs[2 * i] : number_at(coordinate, i) - gap_after(coordinate, i ? i - 1 : 0) / 2;
        double b =
            pairs ? pairs[2 * i + 1] : number_at(coordinate, i) + gap_after(coordinate, ORTHANT_MIN(i, length - 2)) / 2;
        low->items[i].f = ORTHANT_MIN(a, b);
        high->items[i].f = a < b ? b : a;
        if (pairs && is_longitude(coordinate))
            unwrap_bounds(number_at(coordinate, i), &low->items[i].f, &high->items[i].f);
    }
    coordinate->bounds[0] = low;
    coordinate->bounds[1] = high;
    return coordinate->bounds[upper];
}

/* Missing where the index is -1. */
ort_node *ort_look_up(ort_compiler *c, ort_node *index, const ort_lookup_table *table, ort_type type) {
    ort_node *value = ort_look_up_as(&c->graph, c->here.domain, index,
                                     ort_constant(&c->graph, ORTHANT_INT, (ort_scalar){.p = table}), type);
    if (index->op == ORTHANT_AXIS || (ort_is_constant(index) && index->value.i >= 0)) return value;
    ort_node *missing = type == ORTHANT_STR ? ort_constant(&c->graph, type, (ort_scalar){0}) : FLOAT(c, NAN);
    return MAP(c, ORTHANT_SELECT, MAP(c, ORTHANT_IGE, index, INT(c, 0)), ort_convert(c, value, missing->type), missing);
}
