#include <string.h>

#include "formats/out/attributes.h"
#include "views/locators.h"

/* A field as a variable: its dimensions are the keys, and then the *inner* ones of its bins, quantiles or rows. */
typedef struct spread_field {
    const ort_placement *placement;
    const ort_array *array;
    ort_grid_variable variable;
    bool counts; /* so it is 0, and not missing, where there is no group */
} spread_field;

static size_t first_group_from(const ort_placement *placement, uint64_t cell) {
    size_t first = 0;
    for (size_t end = placement->result->group_count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (ort_group_cell(placement, middle) < cell) first = middle + 1;
        else end = middle;
    }
    return first;
}

static void copy_group(const spread_field *self, size_t group, const ort_cells *into, size_t to) {
    const ort_array *array = self->array;
    const ort_variable_facts *facts = &self->variable.facts;
    unsigned keys = self->placement->keys.rank;
    uint64_t at[ORTHANT_MAX_DIMENSIONS] = {0};
    do {
        size_t i = group;
        for (unsigned level = 0; level < array->depth; level++)
            i = ort_array_start(array, level, i) + into->box.start[keys + level] + at[level];
        if (array->depth && array->levels->offsets && i >= ort_array_start(array, 0, group + 1)) return;
        ort_scalar value = ort_scalar_at(array->type, array->data, i);
        if (facts->role == ORTHANT_TIME) value.f = ort_clock_encode(&facts->clock, value.f);
        if (!array->present || array->present[i]) {
            if (array->type == ORTHANT_BOOL) ((uint8_t *)into->data)[to] = (uint8_t)value.i;
            else ((ort_scalar *)into->data)[to] = value;
            into->states[to] = ORTHANT_PRESENT;
        }
        to++;
    } while (ort_next_position(at, into->box.size + keys, array->depth));
}

static ort_status read_spread(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err) {
    (void)err;
    const spread_field *self = context;
    const ort_placement *placement = self->placement;
    ort_cells into = {self->variable.facts.rank, *box, self->variable.dtype, out, states};
    if (self->counts)
        memset(out, 0, box->cells * ort_dtype_size(into.dtype)), memset(states, ORTHANT_PRESENT, box->cells);
    else ort_cells_set_missing(&into, box);
    unsigned keys = placement->keys.rank, outer = keys - (keys > 0);
    uint64_t at[ORTHANT_MAX_DIMENSIONS] = {0}, width = keys ? box->size[outer] : 1, inner = 1, row = 0;
    for (unsigned d = keys; d < into.dimensions; d++) inner *= box->size[d];
    do {
        uint64_t first = 0, cell;
        for (unsigned k = 0; k < keys; k++) first = first * placement->lengths[k] + box->start[k] + at[k];
        for (size_t group = first_group_from(placement, first);
             group < placement->result->group_count && (cell = ort_group_cell(placement, group)) < first + width;
             group++)
            copy_group(self, group, &into, (row * width + cell - first) * inner);
        row++;
    } while (ort_next_position(at, box->size, outer));
    return ORTHANT_OK;
}

static void add_inner(ort_assembly *assembly, const ort_result *result, ort_variable_facts *facts, const char *suffix,
                      uint64_t length) {
    size_t known = assembly->grid.dimension_count;
    const char *name = ort_scope_print(assembly->scope, "%s_%s", result->spec->name, suffix);
    if (facts->rank == ORTHANT_MAX_DIMENSIONS)
        ort_raise(assembly->scope, ORTHANT_INVALID, "as a grid, '%s' is past the limit of %d dimensions",
                  result->spec->name, ORTHANT_MAX_DIMENSIONS);
    if ((facts->dimensions[facts->rank++] = ort_assembly_dimension(assembly, name, length)) < known)
        ort_raise(assembly->scope, ORTHANT_INVALID, "two dimensions would be called '%s'; rename a key or a result",
                  name);
}

static void label_last(ort_assembly *assembly, const ort_variable_facts *facts, const char *suffix,
                       const double *values) {
    uint16_t dimension = facts->dimensions[facts->rank - 1];
    const char *name = ort_scope_print(assembly->scope, "%s%s", assembly->grid.dimensions[dimension].name, suffix);
    ort_assembly_add_array(assembly, (ort_grid_variable){name, "", ORTHANT_DTYPE_FLOAT64, {1, {dimension}}}, values);
}

/* The dimensions of the fields that have several values in a group. */
static ort_variable_facts add_inner_dimensions(ort_assembly *assembly, const ort_placement *placement) {
    const ort_result *result = placement->result;
    const ort_result_spec *spec = result->spec;
    ort_variable_facts facts = placement->keys;
    for (size_t axis = 0; spec->kind == ORTHANT_RESULT_HIST && axis < spec->value_count; axis++) {
        add_inner(assembly, result, &facts, (char[]){"xyz"[axis], 0}, spec->axes[axis].bins + 2);
        label_last(assembly, &facts, "_low", ort_bin_edges(assembly->scope, &spec->axes[axis], false));
        label_last(assembly, &facts, "_high", ort_bin_edges(assembly->scope, &spec->axes[axis], true));
    }
    if (spec->kind == ORTHANT_RESULT_QUANTILES) {
        add_inner(assembly, result, &facts, "quantile", spec->level_count);
        label_last(assembly, &facts, "", spec->levels);
    }
    const ort_array *last = &result->fields[result->field_count - 1];
    if (!last->depth || !last->levels->offsets) return facts;
    size_t longest = 0;
    for (size_t group = 0; group < result->group_count; group++)
        longest = ORTHANT_MAX(longest, ort_array_start(last, 0, group + 1) - ort_array_start(last, 0, group));
    add_inner(assembly, result, &facts, "row", longest);
    return facts;
}

static const char *variable_name(ort_scope *scope, const ort_result_spec *spec, const char *field) {
    const char *own = ort_result_kinds[spec->kind].main_field;
    return own && strcmp(field, own) == 0 ? spec->name : ort_scope_print(scope, "%s_%s", spec->name, field);
}

static void add_field(ort_assembly *assembly, const ort_placement *placement, const ort_array *array,
                      const ort_variable_facts *inner) {
    ort_scope *scope = assembly->scope;
    const ort_result *result = placement->result;
    const ort_variable_facts *shape = array->depth ? inner : &placement->keys;
    spread_field self = {placement, array,
                         ort_result_variable(scope, result, array, variable_name(scope, result->spec, array->name))};
    ort_grid_variable *variable = &self.variable;
    if (placement->keys.rank + array->depth != shape->rank) {
        ort_scope_say(scope, "left out '%s': a grid cannot hold lists", variable->name);
        return;
    }
    variable->facts.rank = shape->rank;
    memcpy(variable->facts.dimensions, shape->dimensions, sizeof shape->dimensions);
    bool ragged = array->depth && array->levels->offsets,
         sums_weights = result->spec->kind == ORTHANT_RESULT_COUNT || result->spec->kind == ORTHANT_RESULT_HIST;
    self.counts = !ragged && !array->present && (array->type == ORTHANT_INT || sums_weights);
    ort_declare_nan_missing(scope, variable);
    if (placement->cells == result->group_count && !ragged && !array->present && !array->is_time)
        ort_assembly_add_array(assembly, *variable, array->data);
    else ort_assembly_add(assembly, *variable, read_spread, ort_scope_copy(scope, &self, sizeof self));
}

ort_grid *ort_grid_of_results(ort_scope *scope, const ort_results *all, ort_dataset *queried) {
    const ort_result *results = all->items;
    size_t count = all->program->result_count, *firsts = ort_scope_zeroed(scope, count + 1, sizeof *firsts);
    ort_assembly *assembly = ort_assembly_make(scope, "{}");
    const ort_placement *placements = ort_place_groups(assembly, results, count);
    firsts[0] = assembly->grid.variable_count;
    for (size_t i = 0; i < count; i++) {
        ort_variable_facts inner = add_inner_dimensions(assembly, &placements[i]);
        size_t first_field = assembly->grid.variable_count;
        for (size_t field = 0; field < results[i].field_count; field++)
            add_field(assembly, &placements[i], &results[i].fields[field], &inner);
        firsts[i + 1] = assembly->grid.variable_count;
        for (size_t v = first_field; v < firsts[i + 1]; v++)
            ort_state_lossy(scope, &ort_assembly_variable(assembly, v)->attributes, all->program->lossy);
    }
    ort_state_lossy(scope, &assembly->grid.attributes, all->program->lossy);
    if (queried && queried->is_grid) ort_add_locators(assembly, queried, placements, firsts, count);
    return &assembly->grid;
}
