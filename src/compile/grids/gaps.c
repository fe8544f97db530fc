/* The gaps of a time axis, which end spells and regions. */
#include <string.h>

#include "base/time_axis.h"
#include "compile/grids/grids.h"

/* NEMO and WRF count their steps with one variable, or none, and date them with another. */
static const ort_column *auxiliary_time(ort_compiler *c, size_t dimension) {
    const ort_column *found = NULL;
    for (size_t i = 0; i < c->dataset->column_count; i++) {
        const ort_column *variable = ort_column_at(c, c->dataset, i);
        const ort_variable_facts *facts = &variable->facts;
        if (facts->role != ORTHANT_TIME || facts->rank != 1 || facts->dimensions[0] != dimension ||
            strcmp(variable->name, c->dataset->dimensions[dimension].name) == 0)
            continue;
        if (strcmp(ort_text_attribute(c, variable->attributes, "standard_name"), "time") == 0)
            return ort_find_variable(c, c->dataset, variable->name);
        if (!found || facts->position < found->facts.position) found = variable;
    }
    return found ? ort_find_variable(c, c->dataset, found->name) : NULL;
}

/* The median step of `variable`, whose stamps it also gives; NaN if that is no time, or never advances. */
static double median_step(ort_compiler *c, size_t dimension, const ort_column *variable, const ort_scalar **stamps) {
    if (!variable || variable->facts.role != ORTHANT_TIME) return NAN;
    size_t length = c->dataset->dimensions[dimension].length;
    if (length > UINT32_MAX)
        ort_graph_refuse_limit(&c->graph, "query a subset", "'%s' is past the limit of %u steps for spells and regions",
                               variable->name, UINT32_MAX);
    *stamps = ort_read_coordinate(c, c->dataset, dimension, variable)->values->items;
    double *room = ort_trap_memory(c->graph.trap, ort_arena_vector(c->graph.arena, length * sizeof *room));
    return ort_median_step(&(*stamps)->f, length, room);
}

const uint32_t *ort_find_run_ends(ort_compiler *c, size_t dimension) {
    size_t length = c->dataset->dimensions[dimension].length;
    if (length < 2) return NULL;
    const ort_scalar *stamps = NULL;
    double step = median_step(c, dimension, ort_axis_variable(c, c->dataset, dimension), &stamps);
    if (isnan(step) && (int)dimension == c->dataset->growing)
        step = median_step(c, dimension, auxiliary_time(c, dimension), &stamps);
    if (!stamps || isnan(step)) return NULL;
    uint32_t *ends = ort_trap_memory(c->graph.trap, ort_arena_vector(c->graph.arena, length * sizeof *ends));
    ends[length - 1] = (uint32_t)length;
    for (size_t i = length - 1; i; i--)
        ends[i - 1] = ort_is_gap(stamps[i - 1].f, stamps[i].f, step) ? (uint32_t)i : ends[i];
    return ends[0] < length ? ends : NULL;
}
