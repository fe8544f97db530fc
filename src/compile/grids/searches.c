/* From values to places along a coordinate, and the functions of coordinates. */
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "compile/grids/grids.h"
#include "compile/operations.h"

static ort_val place_of(ort_compiler *c, ort_node *const *parts, size_t count, ort_node *fault) {
    ort_val *items = ort_values_make(c, count);
    for (size_t i = 0; i < count; i++) items[i] = ort_scalar_value(c, parts[i], NULL);
    return ort_taint(c, ort_items_value(c, ORTHANT_VALUE_TUPLE, items, count), fault);
}

ort_val ort_single_place(ort_compiler *c, ort_node *index, ort_node *fault) { return place_of(c, &index, 1, fault); }

static ort_val place_of_label(ort_compiler *c, const ort_coordinate *axis, ort_val label) {
    ort_val *labels = ort_values_make(c, axis->length);
    for (size_t i = 0; i < axis->length; i++)
        labels[i] = ort_scalar_value(c, ort_constant(&c->graph, ORTHANT_STR, axis->values->items[i]), NULL);
    ort_val found = ort_find_among(c, label, labels, axis->length, 1);
    return ort_single_place(c, found->node, found->fault);
}

/* A step within the period is nearer to it than any other, though another may be nearer to its start. */
static ort_val place_of_period(ort_compiler *c, ort_coordinate *axis, ort_node *const edges[2], ort_join_kind how,
                               ort_node *fault) {
    ort_node *ranks = ort_search_over(c, axis, ORTHANT_SEARCH_RANK, false),
             *first = MAP(c, ORTHANT_SEARCH, edges[0], ranks);
    ort_node *steps = MAP(c, ORTHANT_ISUB, MAP(c, ORTHANT_SEARCH, edges[1], ranks), first);
    ort_lookup_table *indices =
        ort_trap_memory(c->graph.trap, ort_arena_zeroed(c->graph.arena, sizeof *indices + (axis->step_count + 1) *
                                                                                              sizeof *indices->items));
    indices->count = axis->step_count + 1;
    for (size_t i = 0; i < axis->step_count; i++) indices->items[i].i = axis->steps[i].index;
    ort_node *index = MAP(c, ORTHANT_LOOKUP, first, ort_table_node(c, indices));
    if (how == ORTHANT_JOIN_NEAREST) {
        ort_node *middle = MAP(c, ORTHANT_FMUL, MAP(c, ORTHANT_FADD, edges[0], edges[1]), FLOAT(c, 0.5)),
                 *outside = MAP(c, ORTHANT_SEARCH, middle, ort_search_over(c, axis, ORTHANT_SEARCH_NEAREST, false));
        return ort_single_place(c, MAP(c, ORTHANT_SELECT, MAP(c, ORTHANT_IGT, steps, INT(c, 0)), index, outside),
                                fault);
    }
    ort_node *several = ort_fault(c, MAP(c, ORTHANT_IGT, steps, INT(c, 1)),
                                  ort_print(c, "the period holds more than one step of '%s'", axis->name),
                                  "name a shorter period, or use .nearest()");
    return ort_single_place(c, MAP(c, ORTHANT_SELECT, MAP(c, ORTHANT_IEQ, steps, INT(c, 1)), index, INT(c, -1)),
                            ort_first_fault(c, fault, several));
}

/* Whether a stored float32 is `constant` rounded, where a longitude may be whole turns away. */
static ort_node *is_rounded_from(ort_compiler *c, ort_node *stored, ort_node *constant, bool is_longitude) {
    if (is_longitude) {
        ort_node *turn = FLOAT(c, 360),
                 *turns = MAP(c, ORTHANT_RINT, MAP(c, ORTHANT_FDIV, MAP(c, ORTHANT_FSUB, stored, constant), turn));
        constant = MAP(c, ORTHANT_FADD, constant, MAP(c, ORTHANT_FMUL, turns, turn));
    }
    return MAP(c, ORTHANT_FEQ, stored, MAP(c, ORTHANT_TO_FLOAT32, constant));
}

static void check_units(ort_compiler *c, const ort_coordinate *axis, ort_val target) {
    if (!axis->variable || !target->origin) return;
    const char *own = ort_text_attribute(c, axis->variable->attributes, "units"),
               *given = ort_text_attribute(c, target->origin->attributes, "units");
    bool differ;
    ort_trap_check(c->graph.trap, ort_units_differ_in_scale(own, given, &differ, c->graph.trap->err));
    if (differ)
        ort_refuse(c, ort_print(c, "convert the value yourself, as in .at(%s=... * 100)", axis->name),
                   "'%s' is in %s, and is searched with values in %s", axis->name, own, given);
}

/* A constant that rounds to a step of a float32 axis stands for that step. */
static ort_node *number_to_find(ort_compiler *c, ort_coordinate *axis, ort_val target) {
    ort_node *x = ort_number(c, target, ORTHANT_FLOAT);
    check_units(c, axis, target);
    if (!ort_stored_precision(axis->variable) || !(ort_precision_of(target) & ORTHANT_FROM_CONSTANTS)) return x;
    ort_node *nearest = MAP(c, ORTHANT_SEARCH, x, ort_search_over(c, axis, ORTHANT_SEARCH_NEAREST, false)),
             *stored = ort_look_up(c, nearest, axis->values, ORTHANT_FLOAT);
    return MAP(c, ORTHANT_SELECT, is_rounded_from(c, stored, x, axis->variable->facts.role == ORTHANT_LONGITUDE),
               stored, x);
}

/* Times match by the dates of their steps. But the stamp names a step too, where it comes from a variable that is no
 * axis, or from a copy of the axis that has lost its bounds. */
static bool matches_by_stamp(ort_compiler *c, const ort_coordinate *axis, ort_val time) {
    const ort_coordinate *source = time->origin ? time->origin->coordinate : NULL;
    if (!source) return !time->middle;
    return source->length == axis->length &&
           memcmp(source->values->items, axis->values->items, axis->length * sizeof(ort_scalar)) == 0 &&
           (!ort_bounds_variable(c, source) || !ort_bounds_variable(c, axis));
}

ort_val ort_place_along(ort_compiler *c, ort_coordinate *axis, ort_val target, ort_join_kind how) {
    if (axis->type == ORTHANT_STR && how == ORTHANT_JOIN_AT) return place_of_label(c, axis, target);
    if (axis->clock && target->clock && how == ORTHANT_JOIN_AT && matches_by_stamp(c, axis, target))
        target = ort_time_value(c, target->node, target->clock, target->fault);
    else axis = ort_dated(c, axis);
    ort_node *x, *fault = target->fault;
    if (axis->clock && !target->clock) {
        ort_node *edges[2];
        ort_period_value(c, target, axis->clock->calendar, edges);
        for (size_t i = 0; i < target->count; i++) fault = ort_first_fault(c, fault, target->items[i]->fault);
        if (how != ORTHANT_JOIN_INTERP) return place_of_period(c, axis, edges, how, fault);
        x = edges[0];
    } else {
        x = axis->clock ? ort_moment_in(c, target, axis->clock->calendar, how == ORTHANT_JOIN_AT)
                        : number_to_find(c, axis, target);
    }
    if (how != ORTHANT_JOIN_INTERP)
        return ort_single_place(
            c, MAP(c, ORTHANT_SEARCH, x, ort_search_over(c, axis, ORTHANT_SEARCH_NEAREST, how == ORTHANT_JOIN_AT)),
            fault);
    ort_node *below = ort_search_over(c, axis, ORTHANT_SEARCH_BELOW, false),
             *above = ort_search_over(c, axis, ORTHANT_SEARCH_ABOVE, false);
    return place_of(c,
                    (ort_node *[]){MAP(c, ORTHANT_SEARCH, x, below), MAP(c, ORTHANT_SEARCH, x, above),
                                   MAP(c, ORTHANT_SHARE, x, below)},
                    3, fault);
}

static const ort_origin *coordinate_argument(ort_compiler *c, const ort_call *call) {
    const ort_origin *origin = call->args[0]->origin;
    ort_point_at(c, call, 0);
    if (!origin || !origin->coordinate)
        ort_refuse(c, "give it as it is, such as lat; on a curvilinear grid, compare distances instead",
                   "%s() takes a 1-D coordinate of a grid, of at most %d steps", call->name, ORTHANT_MAX_AXIS_STEPS);
    return origin;
}

static ort_val near(ort_compiler *c, ort_call *call) {
    const ort_origin *origin = coordinate_argument(c, call);
    ort_point_at(c, call, 1);
    ort_val place = ort_place_along(c, origin->coordinate, call->args[1], ORTHANT_JOIN_NEAREST);
    ort_node *nearest = place->items[0]->node, *found = MAP(c, ORTHANT_IGE, nearest, INT(c, 0));
    return ort_scalar_value(c, MAP(c, ORTHANT_AND, found, MAP(c, ORTHANT_IEQ, origin->index, nearest)),
                            ort_first_fault(c, call->args[0]->fault, place->fault));
}

static ort_val bounds(ort_compiler *c, ort_call *call) {
    const ort_origin *origin = coordinate_argument(c, call);
    const ort_clock *clock = origin->coordinate->clock;
    ort_val *sides = ort_values_make(c, 2);
    ort_precision precision = ort_stored_precision(ort_bounds_variable(c, origin->coordinate));
    for (int upper = 0; upper < 2; upper++) {
        ort_node *side =
            ort_look_up(c, origin->index, ort_coordinate_bounds(c, origin->coordinate, upper), ORTHANT_FLOAT);
        sides[upper] = ort_value_make(
            c, &(ort_value){ORTHANT_VALUE_SCALAR, call->args[0]->fault, side, .clock = clock, .precision = precision});
    }
    if (!call->variant) return ort_items_value(c, ORTHANT_VALUE_TUPLE, sides, 2);
    ort_node *width = MAP(c, ORTHANT_FSUB, sides[1]->node, sides[0]->node);
    return ort_scalar_value(c, clock ? MAP(c, ORTHANT_FDIV, width, FLOAT(c, 86400)) : width, call->args[0]->fault);
}

/* Whether no convention of longitude rounds it, as is so for whole degrees. */
static bool is_exact_longitude(const ort_node *x) {
    return ort_is_constant(x) && fabs(x->value.f) <= 720 && x->value.f * 1024 == floor(x->value.f * 1024);
}

/* Whether a longitude is an edge of the range, though rounding has moved one of the two. */
static ort_node *is_on_edge(ort_compiler *c, ort_val lon, ort_val edge) {
    ort_node *x = ort_number(c, lon, ORTHANT_FLOAT), *y = ort_number(c, edge, ORTHANT_FLOAT);
    if (is_exact_longitude(y) && !(ort_precision_of(lon) & ORTHANT_FROM_CONSTANTS)) return ort_bool(&c->graph, false);
    if (!ort_compare_as_float32(lon, edge))
        return MAP(c, ORTHANT_FEQ, MAP(c, ORTHANT_FABS, MAP(c, ORTHANT_FSUB, x, y)), FLOAT(c, 360));
    return ort_precision_of(lon) & ORTHANT_FROM_FLOAT32 ? is_rounded_from(c, ort_as_float32(c, lon), y, true)
                                                        : is_rounded_from(c, ort_as_float32(c, edge), x, true);
}

static ort_val lon_between(ort_compiler *c, ort_call *call) {
    ort_node *degrees[3], *turn = FLOAT(c, 360), *fault = NULL;
    for (size_t i = 0; i < 3; i++) {
        ort_point_at(c, call, i);
        degrees[i] = ort_number(c, call->args[i], ORTHANT_FLOAT);
        fault = ort_first_fault(c, fault, call->args[i]->fault);
    }
    ort_node *span = MAP(c, ORTHANT_FSUB, degrees[2], degrees[1]),
             *from_west = MAP(c, ORTHANT_FMOD, MAP(c, ORTHANT_FSUB, degrees[0], degrees[1]), turn);
    span = MAP(c, ORTHANT_SELECT, MAP(c, ORTHANT_FGE, span, turn), turn, MAP(c, ORTHANT_FMOD, span, turn));
    ort_node *on_edge =
        MAP(c, ORTHANT_OR, is_on_edge(c, call->args[0], call->args[1]), is_on_edge(c, call->args[0], call->args[2]));
    return ort_scalar_value(c, MAP(c, ORTHANT_OR, MAP(c, ORTHANT_FLE, from_west, span), on_edge), fault);
}

const ort_builtin ort_grid_functions[] = {
    {"near", near, 2, 2, 0, "coordinate, value"},
    {"bounds", bounds, 1, 1, false, "coordinate"},
    {"width", bounds, 1, 1, true, "coordinate"},
    {"lon_between", lon_between, 3, 3, 0, "lon, west, east"},
    {0},
};
