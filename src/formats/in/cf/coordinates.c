#include "formats/in/cf/coordinates.h"

#include <string.h>

#include "formats/in/attributes.h"
#include "tree/cells.h"

const char *const ort_cf_references[] = {"bounds",       "climatology",   "edges",         "coordinates",
                                         "grid_mapping", "cell_measures", "formula_terms", NULL};

static bool is_named(const ort_grid_variable *variable, const char *name, size_t length) {
    return strncmp(variable->name, name, length) == 0 && !variable->name[length];
}

int ort_cf_find_variable(const ort_grid *grid, const char *name, size_t length) {
    if (grid->by_name) {
        uint64_t hash = ort_hash_bytes(name, length), number;
        for (size_t probe = 0; (number = ort_hashset_next(grid->by_name, hash, &probe));)
            if (is_named(&grid->variables[number - 1], name, length)) return (int)number - 1;
        return -1;
    }
    for (size_t i = 0; i < grid->variable_count; i++)
        if (is_named(&grid->variables[i], name, length)) return (int)i;
    return -1;
}

int ort_cf_find_dimension(const ort_grid *grid, const char *name) {
    for (size_t i = 0; i < grid->dimension_count; i++)
        if (strcmp(grid->dimensions[i].name, name) == 0) return (int)i;
    return -1;
}

static bool lies_along(const ort_variable_facts *facts, int dimension) {
    return facts->rank == 1 && facts->dimensions[0] == dimension;
}

int ort_cf_coordinate(const ort_grid *grid, int dimension) {
    const char *name = grid->dimensions[dimension].name;
    int found = ort_cf_find_variable(grid, name, strlen(name));
    return found >= 0 && lies_along(&grid->variables[found].facts, dimension) ? found : -1;
}

int ort_cf_auxiliary_time(const ort_grid *grid, int dimension) {
    int coordinate = ort_cf_coordinate(grid, dimension), found = -1;
    for (int i = 0; i < (int)grid->variable_count; i++) {
        const ort_grid_variable *variable = &grid->variables[i];
        if (i == coordinate || variable->facts.role != ORTHANT_TIME || !lies_along(&variable->facts, dimension))
            continue;
        json_t *attributes = json_loads(variable->attributes, JSON_ALLOW_NUL, NULL);
        bool is_the_time = ort_attribute_is(attributes, "standard_name", "time");
        json_decref(attributes);
        if (is_the_time) return i;
        if (found < 0) found = i;
    }
    return found;
}

static bool is_text_along(const ort_grid *grid, int variable, int dimension) {
    return variable >= 0 && grid->variables[variable].dtype == ORTHANT_DTYPE_STRING &&
           lies_along(&grid->variables[variable].facts, dimension);
}

int ort_cf_date_texts(const ort_grid *grid, int dimension) {
    static const char *const names[] = {"Times", "times", "xtime", "Time", "time", "datetime", "date"};
    for (size_t i = 0; i < ORTHANT_COUNT(names); i++) {
        int found = ort_cf_find_variable(grid, names[i], strlen(names[i]));
        if (is_text_along(grid, found, dimension)) return found;
    }
    return -1;
}

int ort_cf_axis_of(const ort_variable_facts *facts, int dimension) {
    for (unsigned d = 0; d < facts->rank; d++)
        if (facts->dimensions[d] == dimension) return (int)d;
    return -1;
}

bool ort_cf_is_longitude(const char *name, const json_t *attributes) {
    static const char *const east[] = {"degrees_east", "degree_east", "degrees_E",    "degree_E",
                                       "degreesE",     "degreeE",     "degrees east", "degree east"};
    for (size_t i = 0; i < ORTHANT_COUNT(east); i++)
        if (ort_attribute_is(attributes, "units", east[i])) return true;
    const char *units = ort_attribute_text(attributes, "units");
    if (*units && strncasecmp(units, "deg", 3) != 0) return false;
    if (json_object_get(attributes, "standard_name")) return ort_attribute_is(attributes, "standard_name", "longitude");
    return strcasecmp(name, "lon") == 0 || strcasecmp(name, "longitude") == 0;
}

bool ort_cf_is_latitude(const char *name, const json_t *attributes) {
    const char *units = ort_attribute_text(attributes, "units");
    if (*units && strncasecmp(units, "deg", 3) != 0) return false;
    return strcasestr(units, "north") || ort_attribute_is(attributes, "standard_name", "latitude") ||
           strcasecmp(name, "lat") == 0 || strcasecmp(name, "latitude") == 0;
}

size_t ort_cf_next_name(const char **text) {
    static const char separators[] = " \t\n,:";
    *text += strspn(*text, separators);
    return strcspn(*text, separators);
}

static ort_status mark(const ort_grid *grid, int variable, ort_cf_use use, uint8_t *uses, ort_error *err) {
    if (variable < 0 || uses[variable] >= use) return ORTHANT_OK;
    uses[variable] = use;
    return ort_cf_mark_uses(grid, (size_t)variable, uses, err);
}

ort_status ort_cf_mark_uses(const ort_grid *grid, size_t variable, uint8_t *uses, ort_error *err) {
    const ort_variable_facts *facts = &grid->variables[variable].facts;
    for (unsigned d = 0; d < facts->rank; d++) {
        int coordinate = ort_cf_coordinate(grid, facts->dimensions[d]);
        ORTHANT_TRY(mark(grid, coordinate, ORTHANT_CF_COORDINATE, uses, err));
        int dates = coordinate < 0 ? ort_cf_date_texts(grid, facts->dimensions[d]) : -1;
        if (dates != (int)variable) ORTHANT_TRY(mark(grid, dates, ORTHANT_CF_AUXILIARY, uses, err));
    }
    json_t *attributes = json_loads(grid->variables[variable].attributes, JSON_ALLOW_NUL, NULL);
    ort_status status = attributes ? ORTHANT_OK : ort_no_memory(err);
    for (size_t i = 0; ort_cf_references[i]; i++) {
        const char *name = ort_attribute_text(attributes, ort_cf_references[i]);
        for (size_t length; status == ORTHANT_OK && (length = ort_cf_next_name(&name)); name += length) {
            int named = ort_cf_find_variable(grid, name, length);
            if (named != (int)variable)
                status = mark(grid, named, i < 3 ? ORTHANT_CF_BOUNDS : ORTHANT_CF_AUXILIARY, uses, err);
        }
    }
    json_decref(attributes);
    return status;
}

ort_box ort_cf_whole(const ort_grid *grid, size_t variable) {
    const ort_variable_facts *facts = &grid->variables[variable].facts;
    ort_box whole = {.cells = 1};
    for (unsigned d = 0; d < facts->rank; d++)
        whole.cells *= whole.size[d] = grid->dimensions[facts->dimensions[d]].length;
    return whole;
}

ort_status ort_cf_read_meaning(ort_grid *grid, size_t variable, const ort_box *box, ort_buffer *out, ort_error *err) {
    const ort_grid_variable *source = &grid->variables[variable];
    size_t count = box->cells;
    /* Room for the cells as they are read, and for their states, follows the result. */
    double *meanings = ort_buffer_reset(out, count * (2 * sizeof(double) + 1) + 1);
    if (!meanings) return ort_no_memory(err);
    out->size = count * sizeof(double);
    if (!count) return ORTHANT_OK;
    uint8_t *states = ort_dtype_read_as(source->dtype) == ORTHANT_FLOAT ? NULL : (uint8_t *)(meanings + 2 * count);
    if (source->dtype == ORTHANT_DTYPE_STRING) return grid->read(grid, variable, box, meanings, states, err);
    ORTHANT_TRY(grid->read(grid, variable, box, meanings + count, states, err));
    ort_box line = {.size = {count}, .cells = count};
    ort_cells_copy(&(ort_cells){1, line, ORTHANT_DTYPE_FLOAT64, meanings}, &line,
                   &(ort_values){source->dtype, count, meanings + count, states}, &line);
    for (size_t i = 0; source->facts.role == ORTHANT_TIME && i < count; i++)
        meanings[i] = ort_clock_decode(&source->facts.clock, meanings[i]);
    return ORTHANT_OK;
}
