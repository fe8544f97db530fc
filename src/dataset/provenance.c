#include "dataset/provenance.h"

#include <string.h>

#include "base/json.h"
#include "tree/patch.h"

/* Jansson keeps the order of keys, so the sources lie between these. No string or source can hold the second. */
static const char opening[] = "{\"sources\":[", closing[] = "],\"skipped\":[";
enum { OPENING_BYTES = sizeof opening - 1 };

static bool has_opening(const ort_buffer *text) {
    return text->size > OPENING_BYTES && memcmp(text->bytes, opening, OPENING_BYTES) == 0;
}

/* The bytes between the opening and the closing; 0 without either. */
static size_t size_of_sources(const ort_buffer *text) {
    const uint8_t *end = has_opening(text) ? memmem(text->bytes, text->size, closing, sizeof closing - 1) : NULL;
    return end ? (size_t)(end - text->bytes) - OPENING_BYTES : 0;
}

static ort_status load(ort_dataset *dataset, bool is_brief, json_t **out, ort_error *err) {
    if (!dataset || !dataset->version) {
        *out = json_pack("{s[]s[]s{}}", "sources", "skipped", "attributes");
        return *out ? ORTHANT_OK : ort_no_memory(err);
    }
    ort_buffer text = {0};
    ort_status status = ort_load_patched(dataset->store, &dataset->provenance, &text, err);
    size_t left_out = status == ORTHANT_OK && is_brief ? size_of_sources(&text) : 0;
    if (left_out)
        memmove(text.bytes + OPENING_BYTES, text.bytes + OPENING_BYTES + left_out,
                (text.size -= left_out) - OPENING_BYTES);
    json_error_t problem;
    bool ran_out;
    if (status == ORTHANT_OK &&
        !(*out = ort_json_parse((const char *)text.bytes, text.size, JSON_ALLOW_NUL, &problem, &ran_out)))
        status =
            ran_out ? ort_no_memory(err) : ort_ref_damaged(dataset->store, &dataset->provenance, problem.text, err);
    ort_buffer_free(&text);
    return status;
}

ort_status ort_provenance_load(ort_dataset *dataset, json_t **out, ort_error *err) {
    return load(dataset, false, out, err);
}

ort_status ort_provenance_load_brief(ort_dataset *dataset, json_t **out, ort_error *err) {
    return load(dataset, true, out, err);
}

static int add_to_buffer(const char *text, size_t size, void *buffer) {
    ort_buffer_add(buffer, text, size);
    return 0;
}

void ort_provenance_write(const json_t *provenance, ort_buffer *out) {
    if (json_dump_callback(provenance, add_to_buffer, out, JSON_COMPACT) != 0) out->failed = true;
}

ort_status ort_provenance_write_brief(ort_dataset *dataset, const json_t *provenance, ort_buffer *out, ort_error *err) {
    ort_buffer earlier = {0}, later = {0};
    ort_provenance_write(provenance, &later);
    ort_status status = ort_buffer_status(&later, err);
    if (status == ORTHANT_OK && dataset && dataset->version)
        status = ort_load_patched(dataset->store, &dataset->provenance, &earlier, err);
    if (status == ORTHANT_OK) {
        size_t sources = size_of_sources(&earlier), taken = sources && has_opening(&later) ? OPENING_BYTES : 0;
        if (taken) ort_buffer_add(out, earlier.bytes, OPENING_BYTES + sources);
        if (taken && later.bytes[taken] != ']') ort_buffer_add_byte(out, ',');
        ort_buffer_add(out, later.bytes + taken, later.size - taken);
        status = ort_buffer_status(out, err);
    }
    ort_buffer_free(&earlier);
    ort_buffer_free(&later);
    return status;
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
