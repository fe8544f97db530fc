#include "formats/in/reading.h"

#include <string.h>

#include "base/glob.h"

json_t *ort_json_text(const char *text, size_t size) {
    if (ort_text_valid_prefix(text, size) == size) return json_stringn(text, size);
    ort_buffer utf8 = {0};
    for (size_t i = 0; i < size; i++) {
        unsigned byte = (uint8_t)text[i];
        if (byte >= 0x80) ort_buffer_add_byte(&utf8, 0xc0 | byte >> 6);
        ort_buffer_add_byte(&utf8, byte & (byte >= 0x80 ? 0xbf : 0x7f));
    }
    json_t *string = utf8.failed ? NULL : json_stringn((const char *)utf8.bytes, utf8.size);
    ort_buffer_free(&utf8);
    return string;
}

static bool add_globs(json_t *globs, const char *list) {
    bool any = false;
    for (const char *item = list; *(item += strspn(item, ", ")); item += strcspn(item, ",")) {
        size_t length = strcspn(item, ",");
        while (item[length - 1] == ' ') length--;
        if (json_object_setn_new_nocheck(globs, item, length, json_false()) != 0) return false;
        any = true;
    }
    return any || json_object_set_new_nocheck(globs, list, json_false()) == 0;
}

ort_status ort_reading_start(ort_reading *reading, const char *const *columns, size_t count, ort_error *err) {
    reading->globs = json_object();
    reading->masked = json_object();
    reading->numeric = json_object();
    reading->in_float64 = json_object();
    reading->said = json_object();
    bool made = reading->globs && reading->masked && reading->numeric && reading->in_float64 && reading->said;
    for (size_t i = 0; i < count && made; i++) made = add_globs(reading->globs, columns[i]);
    return made ? ORTHANT_OK : ort_no_memory(err);
}

void ort_reading_finish(ort_reading *reading) {
    json_decref(reading->globs);
    json_decref(reading->masked);
    json_decref(reading->numeric);
    json_decref(reading->in_float64);
    json_decref(reading->said);
    ort_strings_free(&reading->strings);
    ort_python_stop(&reading->zarr);
}

void ort_reading_say(ort_reading *reading, const char *path, const char *format, ...) {
    ort_error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    if (json_object_get(reading->said, text.message)) return;
    json_object_set_new_nocheck(reading->said, text.message, json_true());
    if (path) ort_error_prefix(&text, "'%s'", path);
    reading->on_message(reading->context, text.message);
}

bool ort_reading_wants(ort_reading *reading, const char *name) {
    bool wanted = !json_object_size(reading->globs);
    for (void *at = json_object_iter(reading->globs); at; at = json_object_iter_next(reading->globs, at)) {
        const char *glob = json_object_iter_key(at);
        if (!ort_glob_matches(glob, name, 0)) continue;
        json_object_iter_set_new(reading->globs, at, json_true());
        wanted = true;
    }
    return wanted;
}

ort_status ort_reading_count_masked(ort_reading *reading, const char *name, uint64_t count, ort_error *err) {
    json_int_t total = json_integer_value(json_object_get(reading->masked, name)) + (json_int_t)count;
    return json_object_set_new(reading->masked, name, json_integer(total)) == 0 ? ORTHANT_OK : ort_no_memory(err);
}

ort_status ort_reading_blame(ort_reading *reading, const char *path, ort_status status, ort_error *err) {
    if (status == ORTHANT_OK || status == ORTHANT_INTERRUPTED) return status;
    if (status == ORTHANT_BAD_DATA) reading->culprit = path;
    return ort_wrap(err, status, "'%s'", path);
}
