#include "formats/in/array_file.h"

#include <stdlib.h>
#include <string.h>

#include "formats/in/blocks.h"
#include "formats/in/foreign.h"
#include "formats/registry.h"

static ort_status open_input(ort_reading *reading, const ort_input_file *input, ort_array_file **out, ort_error *err) {
    const ort_file_format *format;
    ORTHANT_TRY(ort_format_find(input, &format, err));
    if (format && format->open_arrays) return format->open_arrays(reading, input, out, err);
    return ort_fail(err, ORTHANT_BAD_DATA, "%s",
                    format              ? "it holds events, which cannot be part of a grid"
                    : input->is_folder  ? "it is a folder, and not a Zarr store"
                    : !input->head_size ? "it is empty"
                                        : ort_foreign_kind(input) ?: "it is not a NetCDF file or a Zarr store");
}

ort_status ort_array_file_open(ort_reading *reading, const char *path, ort_array_file **out, ort_error *err) {
    ort_input_file input;
    ort_status status = ort_input_file_open(path, &input, err);
    if (status == ORTHANT_OK) status = open_input(reading, &input, out, err);
    ort_input_file_close(&input);
    return status;
}

static void rest(ort_array_file *file) {
    ort_blocks_free(file);
    if (file->rest) file->rest(file);
}

void ort_array_file_wake(ort_array_file *file) {
    ort_array_file **open = file->reading->open_files;
    size_t place = 0;
    while (place < ORTHANT_OPEN_FILES - 1 && open[place] && open[place] != file) place++;
    if (open[place] && open[place] != file) rest(open[place]);
    memmove(open + 1, open, place * sizeof(ort_array_file *));
    *open = file;
}

void ort_array_file_drop_attributes(ort_array_file *file) {
    for (size_t i = 0; i < ort_array_count(file); i++) {
        json_decref(ort_arrays(file)[i].attributes);
        ort_arrays(file)[i].attributes = NULL;
    }
    ort_hashset_free(&file->dimension_names);
    ort_hashset_free(&file->array_names);
    json_decref(file->attributes);
    file->attributes = NULL;
}

void ort_array_file_close(ort_array_file *file) {
    if (!file) return;
    ort_array_file **open = file->reading->open_files;
    ort_array_file_wake(file);
    memmove(open, open + 1, (ORTHANT_OPEN_FILES - 1) * sizeof(ort_array_file *));
    open[ORTHANT_OPEN_FILES - 1] = NULL;
    rest(file);
    ort_array_file_drop_attributes(file);
    ort_buffer_free(&file->dimensions);
    ort_buffer_free(&file->arrays);
    ort_arena_free(&file->arena);
    free(file);
}

ort_box ort_array_whole(const ort_array_file *file, const ort_file_array *array) {
    ort_box whole = {.cells = 1};
    for (unsigned d = 0; d < array->rank; d++)
        whole.cells *= whole.size[d] = ort_array_dimensions(file)[array->dimensions[d]].length;
    return whole;
}

char *ort_array_file_join(ort_array_file *file, const char *first, const char *second) {
    json_t *text = ort_json_text(second, strlen(second));
    char *both = text ? ort_arena_zeroed(&file->arena, strlen(first) + json_string_length(text) + 1) : NULL;
    if (both) stpcpy(stpcpy(both, first), json_string_value(text));
    json_decref(text);
    return both;
}

/* The records in `list` each start with a name. */
static bool is_taken(const ort_hashset *names, const ort_buffer *list, size_t record_size, const char *name) {
    uint64_t hash = ort_hash_bytes(name, strlen(name)), number;
    for (size_t probe = 0; (number = ort_hashset_next(names, hash, &probe));)
        if (strcmp(*(const char **)(list->bytes + (number - 1) * record_size), name) == 0) return true;
    return false;
}

/* For the next record of the list. NULL without memory. */
static const char *free_name(ort_array_file *file, ort_hashset *names, const ort_buffer *list, size_t record_size,
                             const char *name) {
    const char *chosen = name;
    while (chosen && is_taken(names, list, record_size, chosen)) chosen = ort_array_file_join(file, chosen, "_");
    if (chosen && !ort_hashset_add(names, ort_hash_bytes(chosen, strlen(chosen)), list->size / record_size + 1))
        return NULL;
    if (chosen && chosen != name)
        ort_reading_say(file->reading, file->path, "the name '%s' occurs twice; the second becomes '%s'", name, chosen);
    return chosen;
}

ort_status ort_array_file_add_dimension(ort_array_file *file, const char *group, const char *name, uint64_t length,
                                        ort_error *err) {
    if (ort_array_dimension_count(file) == UINT16_MAX)
        return ort_fail(err, ORTHANT_BAD_DATA, "it has over %d dimensions", UINT16_MAX);
    name = free_name(file, &file->dimension_names, &file->dimensions, sizeof(ort_dimension),
                     ort_array_file_join(file, group, name));
    if (!name) return ort_no_memory(err);
    ort_buffer_add(&file->dimensions, &(ort_dimension){name, length}, sizeof(ort_dimension));
    return ort_buffer_status(&file->dimensions, err);
}

ort_status ort_array_file_add(ort_array_file *file, ort_file_array array, ort_error *err) {
    array.name = free_name(file, &file->array_names, &file->arrays, sizeof array,
                           ort_array_file_join(file, array.group, array.name));
    if (array.name) ort_buffer_add(&file->arrays, &array, sizeof array);
    if (array.name && !file->arrays.failed) return ORTHANT_OK;
    json_decref(array.attributes);
    return ort_no_memory(err);
}

ort_status ort_array_file_intern(const ort_array_file *file, const char *text, size_t size, const ort_string **out,
                                 ort_error *err) {
    while (size && !text[size - 1]) size--;
    json_t *utf8 = ort_json_text(text, size);
    bool kept =
        utf8 && ort_strings_intern(&file->reading->strings, json_string_value(utf8), json_string_length(utf8), out);
    json_decref(utf8);
    return kept ? ORTHANT_OK : ort_no_memory(err);
}

void ort_array_file_leave_out(ort_array_file *file, const char *group, const char *name, const char *reason) {
    const char *whole = ort_array_file_join(file, group, name);
    if (!whole || !ort_reading_wants(file->reading, whole)) return;
    if (reason) ort_reading_say(file->reading, file->path, "variable '%s' is left out: %s", whole, reason);
    else
        ort_reading_say(file->reading, file->path, "variable '%s' is left out: it has over %d dimensions", whole,
                        ORTHANT_MAX_DIMENSIONS);
}
