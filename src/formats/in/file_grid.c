#include "formats/in/file_grid.h"

#include <stdlib.h>
#include <string.h>

#include "dataset/provenance.h"
#include "formats/in/attributes.h"
#include "formats/in/blocks.h"
#include "formats/in/cf/coordinates.h"
#include "formats/in/cf/decoding.h"
#include "formats/in/cf/roles.h"
#include "tree/cells.h"

typedef struct file_grid {
    ort_grid grid;
    ort_array_file *file; /* the next three are in its arena, with an item for each variable */
    ort_grid_variable *variables;
    const ort_file_array **arrays;
    ort_decoding *decodings;
    ort_arena attributes;
    ort_hashset by_name;
} file_grid;

static ort_status read_box(ort_grid *grid, size_t variable, const ort_box *box, void *out, uint8_t *states,
                           ort_error *err) {
    file_grid *self = (file_grid *)grid;
    const ort_file_array *array = self->arrays[variable];
    ort_box cells = ort_box_intersect(array->rank, box, box); /* counts them, for no dimensions too */
    if (!cells.cells) return ORTHANT_OK;
    int along = ort_cf_axis_of(&self->variables[variable].facts, grid->growing);
    ort_status status = ort_blocks_read(self->file, array, (unsigned)ORTHANT_MAX(along, 0), &cells, out, err);
    if (status != ORTHANT_OK) {
        if (status == ORTHANT_BAD_DATA || status == ORTHANT_IO) ort_error_prefix(err, "variable '%s'", array->name);
        return ort_reading_blame(self->file->reading, self->file->path, status, err);
    }
    uint64_t masked = ort_decode_cells(&self->decodings[variable], out, states, cells.cells);
    return masked ? ort_reading_count_masked(self->file->reading, array->name, masked, err) : ORTHANT_OK;
}

static bool packing(ort_grid *grid, size_t variable, const ort_box *box, double *scale, double *offset) {
    (void)box;
    const ort_decoding *decoding = &((file_grid *)grid)->decodings[variable];
    *scale = decoding->scale;
    *offset = decoding->offset;
    return decoding->packed;
}

static void close_grid(ort_grid *grid) {
    file_grid *self = (file_grid *)grid;
    ort_array_file_close(self->file);
    ort_arena_free(&self->attributes);
    ort_hashset_free(&self->by_name);
    free(self);
}

static ort_status write_attributes(file_grid *self, const json_t *attributes, const char **out, ort_error *err) {
    ort_buffer text = {0};
    ort_provenance_write(attributes, &text);
    *out = text.failed ? NULL : ort_arena_text(&self->attributes, text.bytes, text.size);
    ort_buffer_free(&text);
    return *out ? ORTHANT_OK : ort_no_memory(err);
}

/* Adds the name that a variable has here, given the one that `group` knows it by: a path, or a name that is looked
 * for from that group outward. */
static void add_flat_name(const ort_grid *grid, const char *group, const char *name, size_t length, ort_buffer *out) {
    size_t start = out->size;
    for (int prefix = *name == '/' ? 0 : (int)strlen(group); prefix >= 0 && !out->failed; prefix--) {
        if (prefix && group[prefix - 1] != '_') continue;
        ort_buffer_add(out, group, (size_t)prefix);
        for (size_t i = strspn(name, "./"); i < length; i++)
            ort_buffer_add_byte(out, name[i] == '/' ? '_' : (uint8_t)name[i]);
        if (!out->failed && ort_cf_find_variable(grid, (const char *)out->bytes + start, out->size - start) >= 0)
            return;
        out->size = start;
    }
    ort_buffer_add(out, name, length);
}

static ort_status flatten_references(const ort_grid *grid, const ort_file_array *array, ort_error *err) {
    for (const char *const *attribute = ort_cf_references; *attribute; attribute++) {
        const char *rest = ort_attribute_text(array->attributes, *attribute), *name = rest;
        if (!*rest || (!*array->group && !strchr(rest, '/'))) continue;
        ort_buffer flat = {0};
        for (size_t length; (length = ort_cf_next_name(&name)); rest = name += length) {
            ort_buffer_add(&flat, rest, (size_t)(name - rest));
            if (name[length] == ':') ort_buffer_add(&flat, name, length); /* a key, as in "area: areacello" */
            else add_flat_name(grid, array->group, name, length, &flat);
        }
        ort_buffer_print(&flat, "%s", rest);
        json_t *text = flat.failed ? NULL : json_string((const char *)flat.bytes);
        ort_buffer_free(&flat);
        if (json_object_set_new(array->attributes, *attribute, text) != 0) return ort_no_memory(err);
    }
    return ORTHANT_OK;
}

static ort_status index_names(file_grid *self, ort_error *err) {
    ort_hashset_free(&self->by_name);
    self->by_name = (ort_hashset){0};
    self->grid.by_name = &self->by_name;
    for (size_t i = 0; i < self->grid.variable_count; i++) {
        const char *name = self->variables[i].name;
        if (!ort_hashset_add(&self->by_name, ort_hash_bytes(name, strlen(name)), i + 1)) return ort_no_memory(err);
    }
    return ORTHANT_OK;
}

static ort_status list_arrays(file_grid *self, ort_error *err) {
    ort_array_file *file = self->file;
    size_t count = self->grid.variable_count = ort_array_count(file);
    self->grid.dimensions = ort_array_dimensions(file);
    self->grid.dimension_count = ort_array_dimension_count(file);
    self->grid.variables = self->variables = ort_arena_zeroed(&file->arena, count * sizeof *self->variables);
    self->arrays = ort_arena_zeroed(&file->arena, count * sizeof(ort_file_array *));
    self->decodings = ort_arena_vector(&file->arena, count * sizeof *self->decodings);
    if (!self->variables || !self->arrays || !self->decodings) return ort_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        const ort_file_array *array = self->arrays[i] = &ort_arrays(file)[i];
        self->variables[i] = (ort_grid_variable){
            array->name, .dtype = array->dtype,
            .facts = {array->rank, .file_dtype = array->of_chars ? ORTHANT_DTYPE_UINT8 : array->dtype}};
        memcpy(self->variables[i].facts.dimensions, array->dimensions, array->rank * sizeof *array->dimensions);
    }
    ORTHANT_TRY(index_names(self, err));
    for (size_t i = 0; i < count; i++) {
        ORTHANT_TRY(flatten_references(&self->grid, self->arrays[i], err));
        ORTHANT_TRY(write_attributes(self, self->arrays[i]->attributes, &self->variables[i].attributes, err));
    }
    return write_attributes(self, file->attributes, &self->grid.attributes, err);
}

static ort_status keep_wanted(file_grid *self, ort_error *err) {
    size_t count = self->grid.variable_count, kept = 0;
    ort_reading *reading = self->file->reading;
    uint8_t *uses = ort_arena_zeroed(&self->attributes, count);
    if (!uses) return ort_no_memory(err);
    for (size_t i = 0; i < count && json_object_size(reading->globs); i++)
        if (ort_reading_wants(reading, self->variables[i].name))
            ORTHANT_TRY(ort_cf_mark_uses(&self->grid, i, uses, err));
    for (size_t i = 0; i < count; i++) {
        if (!uses[i] && !ort_reading_wants(reading, self->variables[i].name)) continue;
        self->variables[kept] = self->variables[i];
        self->arrays[kept++] = self->arrays[i];
    }
    self->grid.variable_count = kept;
    return kept == count ? ORTHANT_OK : index_names(self, err);
}

static void mark_named(const file_grid *self, size_t variable, const char *attribute, bool *marks) {
    const char *name = ort_attribute_text(self->arrays[variable]->attributes, attribute);
    for (size_t length; (length = ort_cf_next_name(&name)); name += length) {
        int named = ort_cf_find_variable(&self->grid, name, length);
        if (named >= 0 && named != (int)variable) marks[named] = true;
    }
}

static ort_range_use range_use(const file_grid *self, size_t variable, bool is_named_coordinate) {
    const ort_file_array *array = self->arrays[variable];
    const char *name = array->name + strlen(array->group);
    if (array->rank == 1 && ort_cf_coordinate(&self->grid, array->dimensions[0]) == (int)variable)
        return ORTHANT_RANGE_IGNORED;
    if (ort_cf_is_longitude(name, array->attributes)) return ORTHANT_RANGE_OF_LONGITUDES;
    if (ort_cf_is_latitude(name, array->attributes)) return ORTHANT_RANGE_OF_LATITUDES;
    return is_named_coordinate ? ORTHANT_RANGE_IGNORED : ORTHANT_RANGE_HOLDS;
}

static ort_status find_decodings(file_grid *self, ort_error *err) {
    static const char *const naming_coordinates[] = {"coordinates", "bounds", "climatology", "edges"};
    size_t count = self->grid.variable_count;
    bool *is_coordinate = ort_arena_zeroed(&self->attributes, count * sizeof *is_coordinate);
    if (!is_coordinate) return ort_no_memory(err);
    for (size_t i = 0; i < count; i++)
        for (size_t a = 0; a < ORTHANT_COUNT(naming_coordinates); a++)
            mark_named(self, i, naming_coordinates[a], is_coordinate);
    for (size_t i = 0; i < count; i++) {
        ort_range_use range = range_use(self, i, is_coordinate[i]);
        ORTHANT_TRY(ort_decoding_of(self->file, self->arrays[i], range, &self->decodings[i], err));
        self->variables[i].dtype = self->decodings[i].decoded;
    }
    return ORTHANT_OK;
}

static ort_status find_roles(file_grid *self, ort_error *err) {
    ORTHANT_TRY(ort_cf_find_roles(self->file, self->arrays, self->decodings, &self->grid, self->variables, err));
    for (size_t i = 0; i < self->grid.variable_count; i++)
        if (self->variables[i].facts.role == ORTHANT_TIME)
            ORTHANT_TRY(write_attributes(self, self->arrays[i]->attributes, &self->variables[i].attributes, err));
    return ORTHANT_OK;
}

static ort_status keep_used_dimensions(file_grid *self, ort_error *err) {
    size_t count = self->grid.dimension_count, kept = 0;
    uint16_t *numbers = ort_arena_zeroed(&self->attributes, count * sizeof *numbers);
    ort_dimension *dimensions = ort_arena_zeroed(&self->file->arena, count * sizeof *dimensions);
    if (!numbers || !dimensions) return ort_no_memory(err);
    for (size_t i = 0; i < self->grid.variable_count; i++)
        for (unsigned d = 0; d < self->arrays[i]->rank; d++) numbers[self->arrays[i]->dimensions[d]] = 1;
    for (size_t i = 0; i < count; i++)
        if (numbers[i]) dimensions[numbers[i] = (uint16_t)kept++] = self->grid.dimensions[i];
    for (size_t i = 0; i < self->grid.variable_count; i++)
        for (unsigned d = 0; d < self->arrays[i]->rank; d++)
            self->variables[i].facts.dimensions[d] = numbers[self->arrays[i]->dimensions[d]];
    self->grid.dimensions = dimensions;
    self->grid.dimension_count = kept;
    return ORTHANT_OK;
}

static ort_status describe(file_grid *self, ort_reading *reading, const char *path, ort_error *err) {
    ORTHANT_TRY(ort_array_file_open(reading, path, &self->file, err));
    ORTHANT_TRY(list_arrays(self, err));
    ORTHANT_TRY(keep_wanted(self, err));
    ORTHANT_TRY(find_decodings(self, err));
    return keep_used_dimensions(self, err);
}

ort_status ort_grid_of_file(ort_reading *reading, const char *path, ort_grid **out, ort_error *err) {
    file_grid *self = calloc(1, sizeof *self);
    if (!self) return ort_no_memory(err);
    self->grid = (ort_grid){.growing = -1, .read = read_box, .packing = packing, .close = close_grid};
    ort_status status = ort_reading_blame(reading, path, describe(self, reading, path, err), err);
    if (status == ORTHANT_OK) status = find_roles(self, err);
    if (status != ORTHANT_OK) {
        close_grid(&self->grid);
        return status;
    }
    ort_array_file_drop_attributes(self->file);
    *out = &self->grid;
    return ORTHANT_OK;
}

void ort_file_grid_drop_attributes(ort_grid *grid) {
    file_grid *self = (file_grid *)grid;
    grid->attributes = "{}";
    for (size_t i = 0; i < grid->variable_count; i++) self->variables[i].attributes = "{}";
    ort_arena_free(&self->attributes);
}
