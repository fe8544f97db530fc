/* Zarr stores, through one child Python for all of them. python/orthant/readers/zarr_child.py has the protocol. */
#include <stdlib.h>
#include <string.h>

#include "formats/in/array_file.h"
#include "formats/in/attributes.h"

static ort_status explain_end(ort_python *child, ort_status status, ort_error *err) {
    if (status != ORTHANT_NOT_FOUND) return status;
    ORTHANT_TRY(ort_python_finish(child, err));
    return ort_fail(err, ORTHANT_IO, "the Python reader stopped early");
}

/* Takes over `request`. The caller releases `*note`, after a failure too, and reads the `*size` bytes that follow. */
static ort_status ask(const ort_array_file *file, json_t *request, json_t **note, uint64_t *size, ort_error *err) {
    ort_python *child = &file->reading->zarr;
    ort_status status = child->pid ? ORTHANT_OK : ort_python_start("orthant.readers.zarr_child", child, err);
    if (status == ORTHANT_OK) status = ort_message_send(child, request, file->path, strlen(file->path), err);
    else json_decref(request);
    if (status == ORTHANT_OK) status = ort_message_receive(child, note, size, err);
    ORTHANT_TRY(explain_end(child, status, err));
    return ort_message_failure(*note, err);
}

static ort_status take_cells(const ort_array_file *file, const ort_file_array *array, const json_t *note, uint64_t size,
                             size_t count, void *out, ort_error *err) {
    ort_python *child = &file->reading->zarr;
    const json_t *strings = json_object_get(note, "strings");
    if (array->dtype == ORTHANT_DTYPE_STRING ? json_array_size(strings) != count
                                             : size != count * ort_dtype_size(array->dtype))
        return ort_fail(err, ORTHANT_IO, "it has changed while it was being read");
    if (!strings) return explain_end(child, ort_python_receive(child->socket, out, size, err), err);
    for (size_t i = 0; i < count; i++) {
        const json_t *text = json_array_get(strings, i);
        ORTHANT_TRY(ort_array_file_intern(file, json_string_value(text), json_string_length(text),
                                          (const ort_string **)out + i, err));
    }
    return ORTHANT_OK;
}

static json_t *list_of(const uint64_t *numbers, unsigned count) {
    json_t *list = json_array();
    for (unsigned i = 0; i < count; i++) json_array_append_new(list, json_integer((json_int_t)numbers[i]));
    return list;
}

static ort_status read_cells(ort_array_file *file, const ort_file_array *array, const ort_box *box, void *out,
                             ort_error *err) {
    json_t *note = NULL,
           *request = json_pack("{sssoso}", "key", array->address, "start", list_of(box->start, array->rank), "size",
                                list_of(box->size, array->rank));
    uint64_t size = 0;
    ort_status status = ask(file, request, &note, &size, err);
    if (status == ORTHANT_OK) status = take_cells(file, array, note, size, box->cells, out, err);
    json_decref(note);
    return status;
}

static uint64_t number_at(const json_t *record, const char *key, size_t index) {
    return (uint64_t)json_integer_value(json_array_get(json_object_get(record, key), index));
}

static ort_status add_array(ort_array_file *file, const json_t *record, ort_error *err) {
    ort_file_array array = {
        ort_attribute_text(record, "name"), ort_array_file_join(file, "", ort_attribute_text(record, "group")),
        json_object_get(record, "attributes"), .rank = (unsigned)json_array_size(json_object_get(record, "dimensions")),
        .address = ort_array_file_join(file, "", ort_attribute_text(record, "key"))};
    if (!array.group || !array.address) return ort_no_memory(err);
    for (ort_dtype dtype = ORTHANT_DTYPE_BOOL; dtype < ORTHANT_DTYPE_COUNT; dtype++)
        if (ort_attribute_is(record, "dtype", ort_dtype_name(dtype))) array.dtype = dtype;
    if (!array.dtype || array.rank > ORTHANT_MAX_DIMENSIONS) return ort_python_out_of_step(err);
    for (unsigned d = 0; d < array.rank; d++) {
        if (number_at(record, "dimensions", d) >= ort_array_dimension_count(file)) return ort_python_out_of_step(err);
        array.dimensions[d] = (uint16_t)number_at(record, "dimensions", d);
        array.chunk[d] = ORTHANT_MAX(number_at(record, "chunk", d), 1);
    }
    json_incref(array.attributes);
    return ort_array_file_add(file, array, err);
}

static ort_status describe(ort_array_file *file, const json_t *note, ort_error *err) {
    const json_t *item;
    file->attributes = json_incref(json_object_get(note, "attributes"));
    for (size_t i = 0; (item = json_array_get(json_object_get(note, "dimensions"), i)); i++)
        ORTHANT_TRY(ort_array_file_add_dimension(file, ort_attribute_text(item, "group"),
                                                 ort_attribute_text(item, "name"),
                                                 (uint64_t)json_integer_value(json_object_get(item, "length")), err));
    for (size_t i = 0; (item = json_array_get(json_object_get(note, "arrays"), i)); i++)
        ORTHANT_TRY(add_array(file, item, err));
    for (size_t i = 0; (item = json_array_get(json_object_get(note, "left_out"), i)); i++)
        ort_array_file_leave_out(file, ort_attribute_text(item, "group"), ort_attribute_text(item, "name"),
                                 json_string_value(json_object_get(item, "reason")));
    for (size_t i = 0; (item = json_array_get(json_object_get(note, "messages"), i)); i++)
        ort_reading_say(file->reading, file->path, "%s", json_string_value(item));
    return ORTHANT_OK;
}

ort_status ort_zarr_probe(const ort_input_file *file, bool *matches, ort_error *err) {
    static const char *const marks[] = {"zarr.json", ".zgroup", ".zarray"};
    for (size_t i = 0; i < ORTHANT_COUNT(marks) && !*matches; i++)
        ORTHANT_TRY(ort_input_file_has(file, marks[i], matches, err));
    return ORTHANT_OK;
}

ort_status ort_zarr_store_open(ort_reading *reading, const ort_input_file *input, ort_array_file **out,
                               ort_error *err) {
    ort_array_file *file = *out = malloc(sizeof *file);
    if (!file) return ort_no_memory(err);
    *file = (ort_array_file){reading, input->path, .unlimited = -1, .read = read_cells};
    json_t *note = NULL;
    ort_status status = ask(file, json_pack("{si}", "threads", reading->threads), &note, &(uint64_t){0}, err);
    if (status == ORTHANT_OK) status = describe(file, note, err);
    json_decref(note);
    return status;
}
