/* The names that a piece's dimensions and variables have in the merge. They are its own, unless the pieces before it
 * call a dimension otherwise, as ERA5's downloads do with time and valid_time, or scalars.c chooses another. */
#include <string.h>

#include "formats/in/attributes.h"
#include "formats/in/merge/pieces.h"

int ort_merged_find(const ort_merge *self, const char *name, size_t length) {
    uint64_t hash = ort_hash_bytes(name, length), number;
    for (size_t probe = 0; (number = ort_hashset_next(&self->by_name, hash, &probe));) {
        const char *found = ort_merged_variables(self)[number - 1].variable.name;
        if (strncmp(found, name, length) == 0 && !found[length]) return (int)number - 1;
    }
    return -1;
}

static int merged_named(const ort_merge *self, const char *name) { return ort_merged_find(self, name, strlen(name)); }

static bool is_known(const ort_merge *self, const char *name) {
    for (size_t d = 0; d < self->dimensions.size / sizeof(ort_dimension); d++)
        if (strcmp(ort_merged_dimensions(self)[d].name, name) == 0) return true;
    return merged_named(self, name) >= 0;
}

static bool is_taken(const ort_merge_piece *piece, const char *name) {
    for (size_t d = 0; d < piece->grid->dimension_count; d++)
        if (strcmp(piece->dimension_names[d], name) == 0) return true;
    return ort_cf_find_variable(piece->grid, name, strlen(name)) >= 0;
}

static bool names_the_valid_time(const char *name) {
    return strcmp(name, "time") == 0 || strcmp(name, "valid_time") == 0;
}

/* The merged dimension in the same place among those of a variable that both have, or -1. */
static int counterpart(const ort_merge *self, const ort_merge_piece *piece, int own) {
    const ort_grid *grid = piece->grid;
    for (size_t i = 0; i < grid->variable_count; i++) {
        const ort_variable_facts *facts = &grid->variables[i].facts;
        int axis = ort_cf_axis_of(facts, own), merged = axis < 0 ? -1 : merged_named(self, grid->variables[i].name);
        if (merged >= 0 && ort_merged_variables(self)[merged].variable.facts.rank == facts->rank)
            return ort_merged_variables(self)[merged].variable.facts.dimensions[axis];
    }
    bool both_valid_times = self->joined >= 0 && names_the_valid_time(grid->dimensions[own].name) &&
                            names_the_valid_time(ort_merged_dimensions(self)[self->joined].name);
    return both_valid_times ? self->joined : -1;
}

/* Both must have a coordinate, so that axes.c can tell by its values whether they are one axis. */
static ort_status rename_dimension(const ort_merge *self, ort_merge_piece *piece, int own, ort_error *err) {
    int coordinate = ort_cf_coordinate(piece->grid, own);
    if (coordinate < 0 || is_known(self, piece->dimension_names[own])) return ORTHANT_OK;
    int dimension = counterpart(self, piece, own);
    if (dimension < 0) return ORTHANT_OK;
    const char *name = ort_merged_dimensions(self)[dimension].name;
    int found = merged_named(self, name);
    if (found < 0 || is_taken(piece, name)) return ORTHANT_OK;
    const ort_merged_variable *merged = &ort_merged_variables(self)[found];
    const ort_grid_variable *given = &piece->grid->variables[coordinate];
    bool are_times = merged->variable.facts.role == ORTHANT_TIME && given->facts.role == ORTHANT_TIME;
    if (merged->variable.facts.rank != 1 || (dimension == self->joined && !are_times)) return ORTHANT_OK;
    json_t *attributes = json_loads(given->attributes, JSON_ALLOW_NUL, NULL);
    if (!attributes) return ort_no_memory(err);
    const json_t *meaning = json_object_get(attributes, "standard_name"),
                 *merged_meaning = json_object_get(merged->attributes, "standard_name");
    if (!meaning || !merged_meaning || json_equal(meaning, merged_meaning)) {
        piece->names[coordinate] = piece->dimension_names[own] = name;
        ort_reading_say(self->reading, piece->name, "its '%s' is taken for the '%s' of the files before it",
                        given->name, name);
    }
    json_decref(attributes);
    return ORTHANT_OK;
}

ort_status ort_merge_names(ort_merge *self, ort_merge_piece *piece, ort_error *err) {
    const ort_grid *grid = piece->grid;
    piece->names = ort_arena_zeroed(&self->arena, grid->variable_count * sizeof *piece->names);
    piece->dimension_names = ort_arena_zeroed(&self->arena, grid->dimension_count * sizeof *piece->dimension_names);
    if (!piece->names || !piece->dimension_names) return ort_no_memory(err);
    for (size_t i = 0; i < grid->variable_count; i++) piece->names[i] = grid->variables[i].name;
    for (size_t d = 0; d < grid->dimension_count; d++) piece->dimension_names[d] = grid->dimensions[d].name;
    for (int d = 0; piece != ort_pieces(self) && d < (int)grid->dimension_count; d++)
        ORTHANT_TRY(rename_dimension(self, piece, d, err));
    return ORTHANT_OK;
}

ort_status ort_piece_rename_references(const ort_merge_piece *piece, json_t *attributes, ort_error *err) {
    for (const char *const *attribute = ort_cf_references; *attribute; attribute++) {
        const char *rest = ort_attribute_text(attributes, *attribute), *name = rest;
        ort_buffer text = {0};
        for (size_t length; (length = ort_cf_next_name(&name)); name += length) {
            int own = ort_cf_find_variable(piece->grid, name, length);
            bool is_key = name[length] == ':' && strcmp(*attribute, "grid_mapping") != 0;
            if (own < 0 || is_key || piece->names[own] == piece->grid->variables[own].name) continue;
            ort_buffer_print(&text, "%.*s%s", (int)(name - rest), rest, piece->names[own]);
            rest = name + length;
        }
        if (!text.size && !text.failed) continue;
        ort_buffer_print(&text, "%s", rest);
        json_t *renamed = text.failed ? NULL : json_string((const char *)text.bytes);
        ort_buffer_free(&text);
        if (json_object_set_new(attributes, *attribute, renamed) != 0) return ort_no_memory(err);
    }
    return ORTHANT_OK;
}
