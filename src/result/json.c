/* Results as JSON. They can be far larger than a tree of json_t should be, so they are streamed. */
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/format.h"
#include "result/result.h"

/* These need the file's lock. */
static void put(const char *text, FILE *file) {
    while (*text) putc_unlocked(*text++, file);
}

/* `text` needs no escapes. */
static void write_plain(const char *before, const char *text, const char *after, FILE *file) {
    put(before, file);
    put(text, file);
    put(after, file);
}

static void write_string(const char *text, size_t size, FILE *file) {
    json_t *string = json_stringn(text, size);
    if (!string || json_dumpf(string, file, JSON_ENCODE_ANY) != 0) put("null", file);
    json_decref(string);
}

static void write_name(const char *before, const char *name, const char *after, FILE *file) {
    put(before, file);
    write_string(name, strlen(name), file);
    put(after, file);
}

static void write_float(double value, FILE *file) {
    put(isnan(value)      ? "null"
        : isfinite(value) ? ort_format_float(value).text
        : value > 0       ? "\"inf\""
                          : "\"-inf\"",
        file);
}

static void write_element(const ort_array *array, unsigned level, size_t i, FILE *file) {
    if (level < array->depth) {
        putc_unlocked('[', file);
        for (size_t first = ort_array_start(array, level, i), item = first; item < ort_array_start(array, level, i + 1);
             item++) {
            if (item > first) put(", ", file);
            write_element(array, level + 1, item, file);
        }
        putc_unlocked(']', file);
        return;
    }
    ort_scalar value = ort_scalar_at(array->type, array->data, i);
    if (array->present && !array->present[i]) put("null", file);
    else if (array->is_time && isfinite(value.f))
        write_plain("\"", ort_format_moment(array->calendar, value.f).text, "\"", file);
    else if (array->type == ORTHANT_FLOAT) write_float(value.f, file);
    else if (array->type == ORTHANT_STR) write_string(ort_string_text(value.s), ort_string_size(value.s), file);
    else if (array->type == ORTHANT_BOOL) put(value.i ? "true" : "false", file);
    else put(ort_format_int(value.i).text, file);
}

/* `low` is followed by the upper bounds. */
static void write_pairs(const ort_array *low, unsigned level, size_t i, FILE *file) {
    size_t count = level < low->depth ? low->levels[level].size : 2;
    putc_unlocked('[', file);
    for (size_t item = 0; item < count; item++) {
        if (item) put(", ", file);
        if (level < low->depth) write_pairs(low, level + 1, i * count + item, file);
        else write_element(low + item, level, i, file);
    }
    putc_unlocked(']', file);
}

static void write_bounds(const ort_result *result, const ort_array *bounds, size_t group, FILE *file) {
    for (size_t i = 0; result->fields + i < bounds; i++) {
        write_name(i ? ", " : ", \"bounds\": {", result->fields[i].name, ": ", file);
        write_pairs(&bounds[2 * i], 0, group, file);
    }
    putc_unlocked('}', file);
}

static void write_fields(const ort_result *result, size_t group, FILE *file) {
    const ort_result_spec *spec = result->spec;
    for (size_t axis = 0; spec->kind == ORTHANT_RESULT_HIST && axis < spec->value_count; axis++) {
        put(axis ? ", " : ", \"edges\": [", file);
        write_element(&(ort_array){.type = ORTHANT_FLOAT,
                                   .depth = 1,
                                   .levels = {{.size = spec->axes[axis].bins + 1}},
                                   .data = spec->axes[axis].edges},
                      0, 0, file);
        if (axis + 1 == spec->value_count) putc_unlocked(']', file);
    }
    const ort_array *field = result->fields, *end = field + result->field_count;
    for (; field < end && !field->is_column && !field->is_bound; field++) {
        write_plain(", \"", field->name, "\": ", file);
        write_element(field, 0, group, file);
    }
    if (field < end && field->is_bound) write_bounds(result, field, group, file);
    if (!ort_result_kinds[spec->kind].has_columns) return;
    put(", \"columns\": {", file);
    for (const char *before = ""; field < end; field++, before = ", ") {
        write_name(before, field->name, ": ", file);
        write_element(field, 0, group, file);
    }
    putc_unlocked('}', file);
}

static void write_regions(const ort_result *result, FILE *file) {
    const ort_loop_space *space = result->spec->space;
    const ort_array *bounds = result->fields + result->field_count - (size_t)2 * space->rank;
    put(", \"regions\": [", file);
    for (size_t i = 0; i < ort_array_start(result->fields, 0, 1); i++) {
        put(i ? ",\n    {" : "\n    {", file);
        for (const ort_array *field = result->fields; field < bounds; field++) {
            write_plain("\"", field->name, "\": ", file);
            write_element(field, 1, i, file);
            put(", ", file);
        }
        put("\"bounds\": {", file);
        for (size_t d = 0; d < space->rank; d++) {
            write_name(d ? ", " : "", space->dimensions[d].name, ": [", file);
            write_element(&bounds[2 * d], 1, i, file);
            put(", ", file);
            write_element(&bounds[2 * d + 1], 1, i, file);
            putc_unlocked(']', file);
        }
        put("}}", file);
    }
    putc_unlocked(']', file);
}

static void write_groups(const ort_result *result, FILE *file) {
    size_t keys = result->spec->key_count;
    for (size_t k = 0; k < keys; k++) write_name(k ? ", " : ", \"by\": [", result->keys[k].values.name, "", file);
    put("], \"groups\": [", file);
    for (size_t group = 0; group < result->group_count; group++) {
        put(group ? ",\n    " : "\n    ", file);
        for (size_t k = 0; k < keys; k++) {
            put(k ? ", " : "{\"key\": [", file);
            write_element(&result->keys[k].values, 0, ort_key_position(result, k, group), file);
        }
        putc_unlocked(']', file);
        write_fields(result, group, file);
        putc_unlocked('}', file);
    }
    putc_unlocked(']', file);
}

static void write_lossy(const ort_program *program, FILE *file) {
    if (program->lossy) fprintf(file, "\"lossy\": %s,\n ", program->lossy);
}

/* It closes the object. */
static void write_scan(const ort_scan *scan, FILE *file) {
    fprintf(file,
            "\"scan\": {\"seconds\": %.6f, \"bytes_read\": %" PRIu64 ", \"bytes_fetched\": %" PRIu64
            ", \"requests\": %" PRIu64 ", \"packs_recalled\": %" PRIu64 ", \"leaves_read\": %" PRIu64
            ", \"leaves_total\": %" PRIu64 ", \"threads\": %d, \"isa\": \"%s\"",
            scan->seconds, scan->bytes_read, scan->bytes_fetched, scan->requests, scan->packs_recalled,
            scan->leaves_read, scan->leaves_total, scan->threads, scan->isa);
    if (*scan->job)
        fprintf(file,
                ", \"job\": \"%s\", \"share\": %s, \"tasks\": %" PRIu64 ", \"tasks_rerun\": %" PRIu64
                ", \"bytes_local\": %" PRIu64 ", \"bytes_peer\": %" PRIu64 ", \"bytes_origin\": %" PRIu64,
                scan->job, ort_format_float(scan->share).text, scan->tasks, scan->tasks_rerun, scan->bytes_local,
                scan->bytes_peer, scan->bytes_origin);
    put("}}\n", file);
}

void ort_results_write_json(const ort_results *results, FILE *file) {
    flockfile(file);
    put(results->items ? "{\"results\": {" : "{\"plan\": [", file);
    for (size_t i = 0; results->items && i < results->program->result_count; i++) {
        const ort_result *result = &results->items[i];
        write_name(i ? ",\n  " : "\n  ", result->spec->name, ": ", file);
        write_name("{\"kind\": ", ort_result_kinds[result->spec->kind].name, "", file);
        if (result->spec->key_count) write_groups(result, file);
        else if (result->spec->kind == ORTHANT_RESULT_REGIONS) write_regions(result, file);
        else write_fields(result, 0, file);
        putc_unlocked('}', file);
    }
    const char *plan = (const char *)results->plan.bytes;
    for (size_t at = 0; at < results->plan.size; at += strlen(plan + at) + 1)
        write_name(at ? ",\n  " : "\n  ", plan + at, "", file);
    put(results->items ? "},\n " : "],\n ", file);
    write_lossy(results->program, file);
    write_scan(&results->scan, file);
    funlockfile(file);
}

void ort_results_write_scan_json(const ort_results *results, FILE *file) {
    flockfile(file);
    putc_unlocked('{', file);
    write_lossy(results->program, file);
    write_scan(&results->scan, file);
    funlockfile(file);
}
