#include "dataset/provenance.h"

#include "base/json.h"
#include "tree/patch.h"

ort_status ort_provenance_load(ort_dataset *dataset, json_t **out, ort_error *err) {
    if (!dataset || !dataset->version) {
        *out = json_pack("{s[]s[]s{}}", "sources", "skipped", "attributes");
        return *out ? ORTHANT_OK : ort_no_memory(err);
    }
    ort_buffer text = {0};
    ort_status status = ort_load_patched(dataset->store, &dataset->provenance, &text, err);
    json_error_t problem;
    bool ran_out;
    if (status == ORTHANT_OK &&
        !(*out = ort_json_parse((const char *)text.bytes, text.size, JSON_ALLOW_NUL, &problem, &ran_out)))
        status =
            ran_out ? ort_no_memory(err) : ort_ref_damaged(dataset->store, &dataset->provenance, problem.text, err);
    ort_buffer_free(&text);
    return status;
}

static int add_to_buffer(const char *text, size_t size, void *buffer) {
    ort_buffer_add(buffer, text, size);
    return 0;
}

void ort_provenance_write(const json_t *provenance, ort_buffer *out) {
    if (json_dump_callback(provenance, add_to_buffer, out, JSON_COMPACT) != 0) out->failed = true;
}

ort_status ort_provenance_note_sorted(json_t *provenance, const char *script, uint64_t first, uint64_t rows,
                                      ort_error *err) {
    if (!first || !json_object_get(provenance, "sorted")) json_object_set_new(provenance, "sorted", json_array());
    json_t *range = json_pack("{ss sI sI}", "by", script, "first", (json_int_t)first, "rows", (json_int_t)rows);
    return json_array_append_new(json_object_get(provenance, "sorted"), range) == 0 ? ORTHANT_OK : ort_no_memory(err);
}

static uint64_t number_in(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

const char *ort_provenance_locate(const json_t *provenance, uint64_t row, uint64_t *row_in_file) {
    const json_t *sorted = json_object_get(provenance, "sorted");
    for (size_t i = 0; i < json_array_size(sorted); i++)
        if (row - number_in(json_array_get(sorted, i), "first") < number_in(json_array_get(sorted, i), "rows"))
            return NULL;
    const json_t *sources = json_object_get(provenance, "sources");
    for (size_t i = 0; i < json_array_size(sources); i++) {
        const json_t *source = json_array_get(sources, i);
        uint64_t rows = number_in(source, "rows");
        *row_in_file = row;
        if (row < rows) return json_string_value(json_object_get(source, "file"));
        row -= rows;
    }
    return NULL;
}
