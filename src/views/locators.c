#include "views/locators.h"

#include <string.h>

#include "formats/out/attributes.h"
#include "formats/stored_grid.h"
#include "views/located_steps.h"

/* A dimension of the dataset. */
typedef struct axis {
    const uint64_t *steps; /* for each step of the key; NULL if it is no key */
    uint16_t key;          /* the key's dimension in the assembly */
} axis;

typedef struct locating {
    ort_scope *scope;
    ort_assembly *assembly;
    ort_dataset *dataset;
    axis *axes;
    size_t own_dimensions; /* how many the results have */
    ort_buffer *wanted;    /* of const ort_column * */
    json_t *bounds;        /* for the name of each that is wanted: the attributes that name its bounds */
} locating;

static void close_grid(void *grid) { ((ort_grid *)grid)->close(grid); }

static ort_grid *grid_of(const locating *self, const ort_column *const *variables, size_t count) {
    ort_grid *grid;
    ORTHANT_DO(self->scope, ort_grid_of_variables(self->dataset, variables, count, self->scope->threads, &grid,
                                                  ort_scope_error(self->scope)));
    ort_scope_defer(self->scope, close_grid, grid);
    return grid;
}

static const ort_column *variable_named(const locating *self, const char *name, size_t length) {
    const ort_column *found;
    ORTHANT_DO(self->scope, ort_dataset_find(self->dataset, ort_scope_print(self->scope, "%.*s", (int)length, name),
                                             &found, ort_scope_error(self->scope)));
    return found;
}

static const ort_column *first_named_in(const locating *self, const json_t *attributes, const char *attribute) {
    const char *names = ort_attribute_text(attributes, attribute);
    size_t length = ort_cf_next_name(&names);
    return length ? variable_named(self, names, length) : NULL;
}

static bool is_taken(const locating *self, const ort_column *variable) {
    const ort_grid *grid = &self->assembly->grid;
    return ort_grid_find(grid, variable->name) >= 0 || ort_cf_find_dimension(grid, variable->name) >= 0;
}

static void add_attributes(const locating *self, ort_grid_variable *variable, json_t *more) {
    json_t *attributes = ort_scope_parse(self->scope, variable->attributes), *value;
    const char *name;
    json_object_foreach(more, name, value) ort_scope_set(self->scope, attributes, name, json_incref(value));
    variable->attributes = ort_scope_dump(self->scope, attributes);
}

/* Bounds have the dimensions of their coordinate, and last that of the vertices. */
static bool are_bounds_of(const locating *self, const ort_column *bounds, const ort_variable_facts *facts) {
    if (bounds->facts.rank != facts->rank + 1 ||
        memcmp(bounds->facts.dimensions, facts->dimensions, facts->rank * sizeof *facts->dimensions) != 0)
        return false;
    uint16_t vertices = bounds->facts.dimensions[facts->rank];
    return !self->axes[vertices].steps && !is_taken(self, bounds) &&
           ort_cf_find_dimension(&self->assembly->grid, self->dataset->dimensions[vertices].name) < 0;
}

static void want(locating *self, const ort_column *variable);

/* Gives the attributes that name them. */
static json_t *want_bounds(locating *self, const ort_column *coordinate) {
    static const char *const kinds[] = {"bounds", "climatology"};
    json_t *attributes = ort_scope_parse(self->scope, coordinate->attributes),
           *kept = ort_scope_parse(self->scope, NULL);
    for (size_t i = 0; i < ORTHANT_COUNT(kinds); i++) {
        const ort_column *bounds = first_named_in(self, attributes, kinds[i]);
        if (!bounds || !are_bounds_of(self, bounds, &coordinate->facts)) continue;
        want(self, bounds);
        ort_scope_set(self->scope, kept, kinds[i], json_string(bounds->name));
    }
    return kept;
}

static void want(locating *self, const ort_column *variable) {
    if (json_object_get(self->bounds, variable->name)) return;
    ort_buffer_add(self->wanted, &variable, sizeof variable);
    ort_scope_set(self->scope, self->bounds, variable->name, json_incref(want_bounds(self, variable)));
}

static void locate_key(locating *self, uint16_t key, const char *name) {
    const ort_dataset *dataset = self->dataset;
    size_t d = 0;
    while (d < dataset->dimension_count && strcmp(dataset->dimensions[d].name, name) != 0) d++;
    if (d == dataset->dimension_count || self->axes[d].steps) return;
    const ort_column *coordinate = variable_named(self, name, strlen(name));
    if (coordinate && (coordinate->facts.rank != 1 || coordinate->facts.dimensions[0] != d)) coordinate = NULL;
    ort_grid *source = coordinate ? grid_of(self, &coordinate, 1) : NULL, *keys = &self->assembly->grid;
    size_t own = (size_t)ort_cf_coordinate(keys, key);
    self->axes[d] = (axis){ort_steps_of_key(self->scope, keys, own, source, dataset->dimensions[d].length), key};
    if (!source || !self->axes[d].steps) return;
    add_attributes(self, ort_assembly_variable(self->assembly, own), want_bounds(self, coordinate));
    /* Widened to float64, a latitude of 45.1 would no longer equal 45.1. */
    if (coordinate->dtype == ORTHANT_DTYPE_FLOAT32 && coordinate->facts.role != ORTHANT_TIME)
        ort_assembly_refill(self->assembly, own, ORTHANT_DTYPE_FLOAT32, ort_read_at_steps,
                            ort_variable_at_steps(self->scope, source, 0, &self->axes[d].steps));
}

/* Results share the keys of one name, so all must have taken it from the same dimension. */
static void locate_keys(locating *self, const ort_placement *placements, size_t count) {
    const char **sources = ort_scope_zeroed(self->scope, self->own_dimensions, sizeof *sources);
    bool *differ = ort_scope_zeroed(self->scope, self->own_dimensions, sizeof *differ);
    for (const ort_placement *placement = placements; placement < placements + count; placement++) {
        for (unsigned k = 0; k < placement->keys.rank; k++) {
            const char *name = placement->result->spec->keys[k].dimension;
            uint16_t key = placement->keys.dimensions[k];
            differ[key] |= !name || (sources[key] && strcmp(sources[key], name) != 0);
            sources[key] = name;
        }
    }
    for (size_t key = 0; key < self->own_dimensions; key++)
        if (sources[key] && !differ[key]) locate_key(self, (uint16_t)key, sources[key]);
}

static bool are_keys(const locating *self, const ort_placement *placement, const uint16_t *dimensions, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const axis *along = &self->axes[dimensions[i]];
        if (!along->steps || ort_cf_axis_of(&placement->keys, along->key) < 0) return false;
    }
    return true;
}

/* A scalar coordinate, such as a height, holds only for a result of the model's own values. */
static void take_from(locating *self, const ort_placement *placement, const ort_column *model, bool is_own,
                      json_t *coordinates, json_t *references) {
    const json_t *attributes = ort_scope_parse(self->scope, model->attributes);
    const char *name = ort_attribute_text(attributes, "coordinates");
    for (size_t length; (length = ort_cf_next_name(&name)); name += length) {
        const ort_column *variable = variable_named(self, name, length);
        if (!variable || is_taken(self, variable) || (!variable->facts.rank && !is_own) ||
            !are_keys(self, placement, variable->facts.dimensions, variable->facts.rank))
            continue;
        want(self, variable);
        ort_scope_set(self->scope, coordinates, variable->name, json_true());
    }
    const ort_column *mapping = first_named_in(self, attributes, "grid_mapping");
    unsigned rank = model->facts.rank, across = ORTHANT_MIN(rank, 2U);
    if (!mapping || mapping->facts.rank || is_taken(self, mapping) || json_object_get(references, "grid_mapping") ||
        !are_keys(self, placement, model->facts.dimensions + rank - across, across))
        return;
    want(self, mapping);
    ort_scope_set(self->scope, references, "grid_mapping", json_string(mapping->name));
}

/* The attributes `coordinates` and `grid_mapping` of a result: those of the variable that it sums up, or for a computed
 * value, those of any variable. */
static json_t *references_of(locating *self, const ort_placement *placement) {
    ort_scope *scope = self->scope;
    const char *own = placement->result->spec->attributes;
    json_t *coordinates = ort_scope_parse(scope, NULL), *references = ort_scope_parse(scope, NULL);
    bool has_own = false;
    for (int any = 0; any < 2 && !has_own; any++) {
        for (size_t i = 0; i < self->dataset->column_count && !has_own; i++) {
            const ort_column *model;
            ORTHANT_DO(scope, ort_dataset_column(self->dataset, i, &model, ort_scope_error(scope)));
            has_own = own && strcmp(own, model->attributes) == 0;
            if (has_own || any) take_from(self, placement, model, has_own, coordinates, references);
        }
    }
    ort_buffer *names = ort_scope_buffer(scope);
    for (void *at = json_object_iter(coordinates); at; at = json_object_iter_next(coordinates, at))
        ort_buffer_print(names, "%s%s", names->size ? " " : "", json_object_iter_key(at));
    ORTHANT_DO(scope, ort_buffer_status(names, ort_scope_error(scope)));
    if (names->size) ort_scope_set(scope, references, "coordinates", json_string((const char *)names->bytes));
    return references;
}

static void add_wanted(locating *self) {
    ORTHANT_DO(self->scope, ort_buffer_status(self->wanted, ort_scope_error(self->scope)));
    if (!self->wanted->size) return;
    ort_grid *grid = grid_of(self, (const ort_column **)self->wanted->bytes, self->wanted->size / sizeof(void *));
    for (size_t i = 0; i < grid->variable_count; i++) {
        ort_grid_variable variable = grid->variables[i];
        const uint64_t *steps[ORTHANT_MAX_DIMENSIONS];
        for (unsigned d = 0; d < variable.facts.rank; d++) {
            uint16_t *number = &variable.facts.dimensions[d];
            const ort_dimension *along = &grid->dimensions[*number];
            steps[d] = self->axes[*number].steps;
            *number =
                steps[d] ? self->axes[*number].key : ort_assembly_dimension(self->assembly, along->name, along->length);
        }
        json_t *attributes = ort_scope_parse(self->scope, variable.attributes);
        ort_drop_references(attributes);
        variable.attributes = ort_scope_dump(self->scope, attributes);
        add_attributes(self, &variable, json_object_get(self->bounds, variable.name));
        ort_assembly_add(self->assembly, variable, ort_read_at_steps,
                         ort_variable_at_steps(self->scope, grid, i, steps));
    }
}

static bool has_a_dimension_for_key(const ort_result_spec *spec) {
    for (size_t k = 0; k < spec->key_count; k++)
        if (spec->keys[k].dimension) return true;
    return false;
}

void ort_add_locators(ort_assembly *assembly, ort_dataset *dataset, const ort_placement *placements,
                      const size_t *firsts, size_t count) {
    ort_scope *scope = assembly->scope;
    locating self = {scope,
                     assembly,
                     dataset,
                     ort_scope_zeroed(scope, dataset->dimension_count, sizeof(axis)),
                     assembly->grid.dimension_count,
                     ort_scope_buffer(scope),
                     ort_scope_parse(scope, NULL)};
    locate_keys(&self, placements, count);
    for (size_t i = 0; i < count; i++) {
        if (!has_a_dimension_for_key(placements[i].result->spec)) continue;
        json_t *references = references_of(&self, &placements[i]);
        for (size_t field = firsts[i]; field < firsts[i + 1]; field++) {
            ort_grid_variable *variable = ort_assembly_variable(assembly, field);
            /* The edges of bins lie along no key. */
            if (variable->facts.dimensions[0] == placements[i].keys.dimensions[0])
                add_attributes(&self, variable, references);
        }
    }
    add_wanted(&self);
}
