/* The gaps of a time axis, which end spells and regions. */
#include <string.h>

#include "base/time_axis.h"
#include "compile/grids/grids.h"

/* NEMO and WRF count their steps with one variable, or none, and date them with another. */
static const ort_column *auxiliary_time(ort_compiler *c, size_t dimension) {
    const ort_column *found = NULL, *variable;
    for (size_t i = 0; i < c->dataset->column_count; i++) {
        ort_trap_check(c->graph.trap, ort_dataset_column(c->dataset, i, &variable, c->graph.trap->err));
        const ort_variable_facts *facts = &variable->facts;
        if (facts->role != ORTHANT_TIME || facts->rank != 1 || facts->dimensions[0] != dimension ||
            strcmp(variable->name, c->dataset->dimensions[dimension].name) == 0)
            continue;
        if (strcmp(ort_text_attribute(c, variable->attributes, "standard_name"), "time") == 0) return variable;
        if (!found || facts->position < found->facts.position) found = variable;
    }
    return found;
}

static double median_step(ort_compiler *c, const ort_coordinate *time) {
    if (!time->clock) return NAN;
    double *room = ort_trap_memory(c->graph.trap, ort_arena_vector(c->graph.arena, time->length * sizeof *room));
    return ort_median_step(&time->values->items->f, time->length, room);
}

const uint32_t *ort_find_run_ends(ort_compiler *c, size_t dimension) {
    size_t length = c->dataset->dimensions[dimension].length;
    if (length < 2 || length > ORTHANT_MAX_AXIS_STEPS) return NULL;
    const ort_coordinate *time = ort_axis_of(c, c->dataset, dimension);
    double step = median_step(c, time);
    const ort_column *other =
        isnan(step) && (int)dimension == c->dataset->growing ? auxiliary_time(c, dimension) : NULL;
    if (other) {
        time = ort_coordinate_of(c, c->dataset, dimension, ort_find_variable(c, c->dataset, other->name));
        step = median_step(c, time);
    }
    if (isnan(step)) return NULL;
    uint32_t *ends = ort_trap_memory(c->graph.trap, ort_arena_vector(c->graph.arena, length * sizeof *ends));
    const ort_scalar *stamps = time->values->items;
    ends[length - 1] = (uint32_t)length;
    for (size_t i = length - 1; i; i--)
        ends[i - 1] = ort_is_gap(stamps[i - 1].f, stamps[i].f, step) ? (uint32_t)i : ends[i];
    return ends[0] < length ? ends : NULL;
}
