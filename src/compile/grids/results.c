/* What results need to know of the loop over a grid. */
#include <stdlib.h>
#include <string.h>

#include "compile/grids/grids.h"
#include "compile/operations/fill.h"

static int by_value(const void *a, const void *b, void *type) {
    return ort_scalar_compare(*(const ort_type *)type, *(const ort_scalar *)a, *(const ort_scalar *)b);
}

static void *room(ort_compiler *c, size_t size) {
    return ort_trap_memory(c->graph.trap, ort_arena_zeroed(c->graph.arena, size));
}

static bool is_nan(ort_type type, ort_scalar value) { return type == ORTHANT_FLOAT && value.f != value.f; }

static ort_scalar *distinct_values(ort_compiler *c, ort_node *key, size_t *count) {
    size_t steps = key->axis ? key->steps : 1, known = 0;
    const void *table = ort_table_along(&c->graph, key);
    ort_scalar *values = room(c, steps * sizeof *values);
    for (size_t i = 0; i < steps; i++) {
        ort_scalar value = ort_scalar_at(key->type, table, i);
        if (key->type == ORTHANT_FLOAT) value.f += 0.0;
        if (!is_nan(key->type, value) && (!known || values[known - 1].i != value.i)) values[known++] = value;
    }
    qsort_r(values, known, sizeof *values, by_value, &key->type);
    *count = 0;
    for (size_t i = 0; i < known; i++)
        if (!i || values[i].i != values[i - 1].i) values[(*count)++] = values[i];
    return values;
}

static void add_terms(ort_compiler *c, ort_lattice *lattice, size_t k, const ort_node *key) {
    const int32_t **slot = &lattice->terms[ort_loop_position(c, (size_t)key->axis->value.i)];
    int32_t *terms = *slot ? (int32_t *)*slot : room(c, key->steps * sizeof *terms);
    const ort_scalar *values = lattice->keys[k].values;
    for (size_t i = 0; i < key->steps; i++) {
        ort_scalar value = ort_scalar_at(key->type, key->table, i);
        size_t rank = 0;
        for (size_t left = lattice->keys[k].count; left > 1; left -= left / 2)
            rank += ort_scalar_compare(key->type, values[rank + left / 2], value) <= 0 ? left / 2 : 0;
        terms[i] = is_nan(key->type, value) || terms[i] < 0 ? ORTHANT_NO_GROUP
                                                            : terms[i] + (int32_t)(rank * lattice->keys[k].stride);
    }
    *slot = terms;
}

/* NULL if the keys are not of that kind, or if room for all their combinations would be too much. */
static const ort_lattice *make_lattice(ort_compiler *c, const ort_result_spec *spec, ort_node *const *keys) {
    ort_lattice *lattice = ort_graph_allocate(&c->graph, sizeof *lattice);
    double size = 1, most = ort_result_kinds[spec->kind].is_sum ? ORTHANT_MAX_LATTICE_GROUPS : ORTHANT_MAX_GROUPS;
    for (size_t i = 0; spec->kind == ORTHANT_RESULT_HIST && i < spec->value_count; i++)
        most /= (double)spec->axes[i].bins;
    for (size_t k = spec->key_count; k--;) {
        if (!keys[k]->axis && !ort_is_constant(keys[k])) return NULL;
        lattice->keys[k].values = distinct_values(c, keys[k], &lattice->keys[k].count);
        lattice->keys[k].stride = (size_t)size;
        size *= (double)lattice->keys[k].count;
        if (size < 1 || size > most) return NULL;
    }
    lattice->size = (size_t)size;
    for (size_t k = 0; k < spec->key_count; k++) {
        if (keys[k]->axis) add_terms(c, lattice, k, keys[k]);
        ort_scalar *values = (ort_scalar *)lattice->keys[k].values;
        for (size_t i = 0; keys[k]->type == ORTHANT_BOOL && i < lattice->keys[k].count; i++)
            ((uint8_t *)values)[i] = (uint8_t)values[i].i;
    }
    return lattice;
}

static void plan_lattices(ort_compiler *c) {
    ort_program *program = c->program;
    const ort_fill **firsts = ort_graph_allocate(&c->graph, program->result_count * sizeof(void *));
    bool *differ = ort_graph_allocate(&c->graph, program->result_count);
    for (const ort_fill *fill = c->fills; fill; fill = fill->next) {
        if (!firsts[fill->result]) firsts[fill->result] = fill;
        differ[fill->result] |= memcmp(fill->keys, firsts[fill->result]->keys, sizeof fill->keys) != 0;
    }
    for (size_t i = 0; i < program->result_count; i++)
        if (firsts[i] && !differ[i] && program->results[i].key_count)
            program->results[i].lattice = make_lattice(c, &program->results[i], firsts[i]->keys);
}

static void warn_of_repeats(ort_compiler *c, const ort_fill *fill) {
    const ort_result_spec *spec = &c->program->results[fill->result];
    const ort_loop_space *space = &c->program->space;
    uint64_t spans = fill->context.domain->spans | (spec->value_count ? fill->values[0]->spans : 0) |
                     (fill->weight ? fill->weight->spans : 0);
    for (size_t k = 0; k < spec->key_count; k++) spans |= fill->keys[k]->spans;
    const char *others = NULL;
    for (unsigned d = 0; d < space->rank; d++)
        if (!(spans & ort_dimension_bit(space->dimensions[d].number)) && space->layout.extent[d] > 1)
            others = ort_print(c, "%s%s%s", others ? others : "", others ? ", " : "", space->dimensions[d].name);
    if (spans && others)
        ort_warn(
            c,
            ort_print(
                c,
                "%s '%s' does not depend on %s, over which the query also loops, so it takes each of its values many times",
                ort_result_kinds[spec->kind].name, spec->name, others));
}

void ort_describe_dimensions(ort_compiler *c) {
    ort_loop_space *space = &c->program->space;
    for (ort_loop_dimension *d = space->dimensions; d < space->dimensions + space->rank; d++) {
        d->run_ends = ort_find_run_ends(c, d->number);
        if (c->dataset->dimensions[d->number].length > ORTHANT_MAX_AXIS_STEPS) continue;
        ort_coordinate *axis = ort_axis_of(c, c->dataset, d->number);
        d->wraps = ort_closes_circle(c, axis);
        d->falls = ort_coordinate_falls(axis);
        d->values = axis->values->items;
        d->dates = ort_dated(c, axis)->values->items;
        d->type = axis->type;
        d->clock = axis->clock;
        d->is_float32 = ort_stored_precision(axis->variable) == ORTHANT_FROM_FLOAT32;
    }
}

void ort_plan_grid_results(ort_compiler *c) {
    ort_program *program = c->program;
    plan_lattices(c);
    bool is_described = c->goal == ORTHANT_GOAL_SCORE, has_run_ends[ORTHANT_MAX_DIMENSIONS] = {0};
    if (is_described) ort_describe_dimensions(c);
    for (const ort_fill *fill = c->fills; fill; fill = fill->next)
        if (ort_result_kinds[program->results[fill->result].kind].is_extensive) warn_of_repeats(c, fill);
    for (ort_result_spec *spec = program->results; spec < program->results + program->result_count; spec++) {
        if (spec->kind == ORTHANT_RESULT_REGIONS && !is_described) ort_describe_dimensions(c);
        is_described |= spec->kind == ORTHANT_RESULT_REGIONS;
        if (spec->kind == ORTHANT_RESULT_REGIONS) spec->along = program->space.layout.dimensions - 1;
        if (spec->kind != ORTHANT_RESULT_SPELLS) continue;
        spec->along = (unsigned)ort_loop_position(c, spec->along);
        ort_loop_dimension *along = &program->space.dimensions[spec->along];
        if (!has_run_ends[spec->along]) along->run_ends = ort_find_run_ends(c, along->number);
        has_run_ends[spec->along] = true;
    }
}

size_t ort_spell_dimension(ort_compiler *c, const char *name) {
    int dimension = ort_find_dimension(c->dataset, name ? name : "time");
    if (dimension < 0 && !name) dimension = c->dataset->growing;
    if (dimension < 0)
        ort_refuse(c, "name one of the dimensions that `orthant info` lists with along=",
                   "the dataset has no dimension '%s'", name ? name : "time");
    ort_axis_index(c, (size_t)dimension);
    return (size_t)dimension;
}
