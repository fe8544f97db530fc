/* Cells of grids: the loop's own, its neighbours, and those of other datasets. A cell is a place along each
 * dimension; one that is not given is the loop's, found by the dimension's name. */
#include <string.h>

#include "compile/grids/grids.h"

/* Shorter 1-D variables are read whole, as coordinates are. */
enum { SHORT_VARIABLE = 1 << 14 };

ort_val ort_cell_of(ort_compiler *c, ort_dataset *dataset, const char *name) {
    return ort_value_make(c, &(ort_value){ORTHANT_VALUE_CELL, .items = ort_values_make(c, dataset->dimension_count),
                                          .count = dataset->dimension_count, .name = name, .dataset = dataset});
}

static bool is_own(const ort_compiler *c, ort_val cell) {
    return cell->dataset == c->dataset && !strcmp(cell->name, "row");
}

static void check_match(ort_compiler *c, ort_val cell, const ort_coordinate *own, ort_node *index) {
    const int64_t *indices = ort_table_along(&c->graph, index);
    size_t steps = ort_is_constant(index) ? 1 : own->length, matches = 0;
    for (size_t i = 0; i < steps; i++) matches += indices[i] >= 0;
    if (steps && !matches)
        ort_refuse(c,
                   own->clock ? "say which step to take: .at(time=(time.year, time.month)), or .nearest(time=time)"
                              : "join different grids with .nearest(...) or .interp(...)",
                   "no value of '%s' is also one of %s's", own->name, cell->name);
    if (matches < steps)
        ort_warn(c, ort_print(c, "%s has only %zu of the %zu values of '%s', and is NaN at the others", cell->name,
                              matches, steps, own->name));
}

/* `query --out` gives a dimension that had no coordinate the indices of its groups as one. */
static bool holds_indices(const ort_coordinate *coordinate, size_t length) {
    const ort_column *variable = coordinate->variable;
    bool holds = variable && variable->dtype == ORTHANT_DTYPE_INT64 && coordinate->type == ORTHANT_INT &&
                 strlen(variable->attributes) <= strlen("{}");
    const ort_scalar *values = coordinate->values->items;
    for (size_t i = 0; holds && i < coordinate->length; i++)
        holds = (uint64_t)values[i].i < length && (!i || values[i].i > values[i - 1].i);
    return holds;
}

/* Where one of the two has no coordinate. */
static bool joins_by_position(ort_compiler *c, ort_val cell, const ort_coordinate *mine, const ort_coordinate *axis) {
    if (mine->variable && axis->variable) return false;
    if (mine->length == axis->length) return true;
    if (!holds_indices(mine, axis->length) && !holds_indices(axis, mine->length))
        ort_refuse(c, ort_print(c, "say which step belongs to which: %s.at(%s=...)", cell->name, axis->name),
                   "'%s' has %zu steps here and %zu in %s, and no coordinate in both to join them by", axis->name,
                   mine->length, axis->length, cell->name);
    return false;
}

static ort_val place_by_name(ort_compiler *c, ort_val cell, size_t dimension) {
    const char *name = cell->dataset->dimensions[dimension].name;
    int own = ort_find_dimension(c->dataset, name);
    if (own < 0)
        ort_refuse(c, ort_print(c, "say where along it: %s.at(%s=...), or .nearest or .interp", cell->name, name),
                   "%s's dimension '%s' is not one of this dataset's", cell->name, name);
    ort_val here = ort_cell_field(c, ort_cell_of(c, c->dataset, "row"), name);
    if (!here->origin || !here->origin->coordinate)
        ort_refuse(c, "say where along it with .at()", "'%s' is no coordinate to join by, or has over %d steps", name,
                   ORTHANT_MAX_AXIS_STEPS);
    ort_coordinate *axis = ort_axis_of(c, cell->dataset, dimension);
    const ort_coordinate *mine = here->origin->coordinate;
    if (joins_by_position(c, cell, mine, axis)) return ort_single_place(c, ort_axis_index(c, (size_t)own), NULL);
    if (ort_repeats_a_value(c, axis)) {
        if (mine->length != axis->length ||
            memcmp(mine->values->items, axis->values->items, axis->length * sizeof(ort_scalar)) != 0)
            ort_refuse(c, "such an axis is joined by position, and only to an identical one",
                       "%s's coordinate '%s' repeats a value, so it does not say which cell is meant", cell->name,
                       name);
        return ort_single_place(c, ort_axis_index(c, (size_t)own), NULL);
    }
    ort_val place = ort_place_along(c, axis, here, ORTHANT_JOIN_AT);
    check_match(c, cell, mine, place->items[0]->node);
    return place;
}

static ort_val place_in(ort_compiler *c, ort_val cell, size_t dimension) {
    if (cell->items[dimension]) return cell->items[dimension];
    return is_own(c, cell) ? ort_single_place(c, ort_axis_index(c, dimension), NULL)
                           : place_by_name(c, cell, dimension);
}

/* Whether the cells to read are a product of lists of indices, so that they can be copied by the row. */
static bool is_separable(const ort_variable_access *access) {
    for (unsigned d = 0; d < access->variable->facts.rank; d++) {
        const ort_node *index = access->indices[d];
        if (ort_is_constant(index)) continue;
        if (!index->axis && index->op != ORTHANT_AXIS) return false;
        for (unsigned before = 0; before < d; before++)
            if (index->axis && access->indices[before]->axis == index->axis) return false;
    }
    return true;
}

static ort_node *read_at(ort_compiler *c, ort_variable_access access) {
    const ort_column *variable = access.variable;
    ort_node model = {ORTHANT_VARIABLE, ort_variable_type(c, variable), .domain = c->graph.rows}, *position = INT(c, 0),
             *inside = ort_bool(&c->graph, true);
    bool separable = is_separable(&access);
    uint64_t spans = 0;
    for (unsigned d = 0; d < variable->facts.rank; d++) {
        ort_node *index = access.indices[d];
        spans |= index->spans;
        if (model.type == ORTHANT_INT && index->op != ORTHANT_AXIS && !(ort_is_constant(index) && index->value.i >= 0))
            model.type = ORTHANT_FLOAT;
        if (separable) continue;
        position =
            MAP(c, ORTHANT_IADD, MAP(c, ORTHANT_IMUL, position, INT(c, (int64_t)variable->layout.extent[d])), index);
        inside = MAP(c, ORTHANT_AND, inside, MAP(c, ORTHANT_IGE, index, INT(c, 0)));
        access.indices[d] = NULL;
    }
    if (!separable)
        model = (ort_node){
            ORTHANT_CELL_AT, model.type, .domain = c->here.domain,
            .args = {ort_lift(&c->graph, MAP(c, ORTHANT_SELECT, inside, position, INT(c, -1)), c->here.domain)}};
    model.value.p = ort_intern_bytes(c, &access, sizeof access);
    ort_node *node = ort_graph_node(&c->graph, &model);
    node->spans |= spans;
    return node;
}

typedef struct reading {
    ort_variable_access access;
    ort_coordinate *coordinate; /* if the variable is read whole */
    const char *name;
    unsigned rank;
    ort_val places[ORTHANT_MAX_DIMENSIONS];
} reading;

/* Interpolates along one dimension after another. At a match the far side has no part, so its gaps do no harm. */
static ort_node *read_from(ort_compiler *c, reading *job, unsigned d) {
    if (d == job->rank && job->coordinate)
        return ort_look_up(c, job->access.indices[0], job->coordinate->values, job->coordinate->type);
    if (d == job->rank) return read_at(c, job->access);
    ort_node *sides[2];
    bool matched = job->places[d]->count == 1;
    for (size_t side = 0; side < (matched ? 1 : 2); side++) {
        job->access.indices[d] = job->places[d]->items[side]->node;
        sides[side] = read_from(c, job, d + 1);
    }
    if (matched) return sides[0];
    if (sides[0]->type == ORTHANT_STR)
        ort_refuse(c, "use .nearest()", "'%s' holds strings, which cannot be interpolated", job->name);
    ort_node *share = job->places[d]->items[2]->node, *low = ort_convert(c, sides[0], ORTHANT_FLOAT),
             *high = ort_convert(c, sides[1], ORTHANT_FLOAT);
    ort_node *between = MAP(c, ORTHANT_FADD, MAP(c, ORTHANT_FMUL, low, MAP(c, ORTHANT_FSUB, FLOAT(c, 1), share)),
                            MAP(c, ORTHANT_FMUL, high, share));
    return MAP(c, ORTHANT_SELECT, MAP(c, ORTHANT_FEQ, share, FLOAT(c, 0)), low, between);
}

static ort_coordinate *whole_if_short(ort_compiler *c, ort_dataset *dataset, const ort_column *variable,
                                      size_t dimension) {
    const ort_dimension *along = &dataset->dimensions[dimension];
    bool is_coordinate = !variable || variable->facts.role != ORTHANT_PLAIN || strcmp(variable->name, along->name) == 0;
    return along->length <= (is_coordinate ? ORTHANT_MAX_AXIS_STEPS : SHORT_VARIABLE)
               ? ort_coordinate_of(c, dataset, dimension, variable)
               : NULL;
}

ort_val ort_cell_field(ort_compiler *c, ort_val cell, const char *name) {
    const ort_column *variable = ort_find_variable(c, cell->dataset, name);
    int dimension = variable ? variable->facts.dimensions[0] : ort_find_dimension(cell->dataset, name);
    if (dimension < 0) return NULL;
    reading job = {{cell->dataset, variable}, NULL, name, variable ? variable->facts.rank : 1};
    if (is_own(c, cell) && variable) ort_mention(c, variable);
    ort_value value = {ORTHANT_VALUE_SCALAR, cell->fault};
    for (unsigned d = 0; d < job.rank; d++) {
        job.places[d] = place_in(c, cell, variable ? variable->facts.dimensions[d] : (size_t)dimension);
        value.fault = ort_first_fault(c, value.fault, job.places[d]->fault);
        for (unsigned before = 0; variable && before < d; before++)
            if (variable->facts.dimensions[before] == variable->facts.dimensions[d])
                ort_refuse(c, "export it with `orthant subset`, or rename one of the two in the file",
                           "'%s' has the dimension '%s' twice, so a loop would meet only its diagonal", name,
                           cell->dataset->dimensions[variable->facts.dimensions[d]].name);
    }
    if (variable && cell->dataset != c->dataset) ort_check_same_places(c, cell, variable);
    if (job.rank == 1) job.coordinate = whole_if_short(c, cell->dataset, variable, (size_t)dimension);
    value.node = variable || job.coordinate ? read_from(c, &job, 0) : job.places[0]->items[0]->node;
    bool is_interpolated = false;
    for (unsigned d = 0; d < job.rank; d++) is_interpolated |= job.places[d]->count > 1;
    if (!is_interpolated) value.precision = ort_stored_precision(variable);
    reading middles = job;
    if (job.rank == 1 && variable && variable->facts.role == ORTHANT_TIME &&
        (middles.coordinate = ort_middles_of(c, cell->dataset, variable)))
        value.middle = read_from(c, &middles, 0);
    if (variable && !job.rank && variable->facts.role == ORTHANT_TIME)
        value.middle = ort_middle_of_scalar(c, cell->dataset, variable);
    if (job.coordinate) {
        value.clock = job.coordinate->clock;
    } else if (variable && variable->facts.role == ORTHANT_TIME) {
        value.clock = ort_intern_bytes(c, &variable->facts.clock, sizeof(ort_clock));
        value.node =
            MAP(c, ORTHANT_MOMENT, value.node, ort_constant(&c->graph, ORTHANT_INT, (ort_scalar){.p = value.clock}));
    }
    ort_origin *origin = ort_graph_allocate(&c->graph, sizeof *origin);
    origin->attributes = variable ? ort_intern_bytes(c, variable->attributes, strlen(variable->attributes) + 1) : NULL;
    if (job.coordinate && job.places[0]->count == 1)
        *origin = (ort_origin){origin->attributes, job.coordinate, job.places[0]->items[0]->node};
    value.origin = origin;
    return ort_value_make(c, &value);
}

static ort_val shifted(ort_compiler *c, ort_val cell, size_t dimension, ort_val offset) {
    ort_node *steps = ort_whole_number(c, offset);
    if (!ort_is_known(offset))
        ort_refuse(c, "for a place that depends on the data, use .at() or .nearest()",
                   "the offset of a shift must be a constant");
    ort_val place = place_in(c, cell, dimension);
    if (place->count > 1)
        ort_refuse(c, "shift first, or add to the coordinate in .interp()",
                   "cannot shift along a dimension that is interpolated");
    int64_t length = (int64_t)cell->dataset->dimensions[dimension].length;
    bool wraps = length <= ORTHANT_MAX_AXIS_STEPS && ort_closes_circle(c, ort_axis_of(c, cell->dataset, dimension));
    int64_t by = wraps ? steps->value.i % length : ORTHANT_MAX(ORTHANT_MIN(steps->value.i, length), -length);
    if (!by) return place;
    ort_node *from = place->items[0]->node, *to = MAP(c, ORTHANT_IADD, from, INT(c, by));
    if (wraps) to = MAP(c, ORTHANT_IMOD, to, INT(c, length));
    ort_node *inside = MAP(c, ORTHANT_AND, MAP(c, ORTHANT_IGE, MAP(c, ORTHANT_IMIN, from, to), INT(c, 0)),
                           MAP(c, ORTHANT_ILT, to, INT(c, length)));
    return ort_single_place(c, MAP(c, ORTHANT_SELECT, inside, to, INT(c, -1)), place->fault);
}

ort_val ort_move_cell(ort_compiler *c, ort_val cell, const char *method, const ort_call *call) {
    static const char *const methods[] = {[ORTHANT_JOIN_AT] = "at", "nearest", "interp", "shift"};
    size_t how = 0;
    while (how < ORTHANT_COUNT(methods) && strcmp(methods[how], method) != 0) how++;
    if (how == ORTHANT_COUNT(methods)) return NULL;
    if (cell->kind == ORTHANT_VALUE_ROW && !c->dataset->is_grid)
        ort_refuse(c, "events have no neighbours; a grid from --with has this method",
                   "%s() is for grids, and this dataset holds events", method);
    if (cell->kind == ORTHANT_VALUE_ROW) cell = ort_cell_of(c, c->dataset, "row");
    if (call->count)
        ort_refuse(c, ort_print(c, "write .%s(time=...)", method), "%s() takes dimensions by name", method);
    ort_value moved = *cell;
    moved.items = memcpy(ort_values_make(c, cell->count), cell->items, cell->count * sizeof(void *));
    for (size_t i = 0; i < call->named_count; i++) {
        int dimension = ort_find_dimension(cell->dataset, call->names[i]);
        ort_point_at(c, call, i);
        if (dimension < 0) {
            const char *all = "its dimensions are:";
            for (size_t d = 0; d < cell->count; d++)
                all = ort_print(c, "%s %s", all, cell->dataset->dimensions[d].name);
            ort_refuse(c, all, "%s has no dimension '%s'", is_own(c, cell) ? "the dataset" : cell->name,
                       call->names[i]);
        }
        c->program->moves_along_growing |= is_own(c, cell) && dimension == c->dataset->growing;
        moved.items[dimension] = how > ORTHANT_JOIN_INTERP
                                     ? shifted(c, cell, (size_t)dimension, call->named[i])
                                     : ort_place_along(c, ort_axis_of(c, cell->dataset, (size_t)dimension),
                                                       call->named[i], (ort_join_kind)how);
        const ort_node *index = moved.items[dimension]->items[0]->node;
        if (how <= ORTHANT_JOIN_INTERP && ort_is_constant(index) && index->value.i < 0)
            ort_warn(c, ort_print(c, "%s.%s(%s=...) finds no step of '%s', so it is NaN in every cell", cell->name,
                                  method, call->names[i], call->names[i]));
    }
    return ort_value_make(c, &moved);
}
