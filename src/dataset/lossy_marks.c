#include "dataset/lossy_marks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

static bool has_marks(const char *attributes) {
    return attributes && (strstr(attributes, "\"lossy\"") || strstr(attributes, "\"max_abs_error\""));
}

bool ort_is_marked_lossy(const ort_column *column) { return has_marks(column->attributes); }

/* Gives an empty object for a text that is not one, and NULL without memory. */
static json_t *parse(const char *text) {
    json_error_t problem;
    bool ran_out = false;
    json_t *object = text ? ort_json_parse(text, strlen(text), JSON_ALLOW_NUL, &problem, &ran_out) : NULL;
    if (json_is_object(object) || (!object && ran_out)) return object;
    json_decref(object);
    return json_object();
}

double ort_marked_error(const json_t *attributes) {
    const json_t *mark = json_object_get(attributes, "max_abs_error");
    double error = json_is_string(mark) ? strtod(json_string_value(mark), NULL) : json_number_value(mark);
    return error > 0 && isfinite(error) ? error : 0;
}

json_t *ort_marked_bounds(const json_t *attributes) {
    return parse(json_string_value(json_object_get(attributes, "lossy")));
}

bool ort_raise_bound(json_t *bounds, const char *name, double bound) {
    return !(bound > json_number_value(json_object_get(bounds, name))) ||
           json_object_set_new(bounds, name, json_real(bound)) == 0;
}

static bool join_bounds(json_t *held, const json_t *coming) {
    json_t *bounds = ort_marked_bounds(held), *more = ort_marked_bounds(coming), *bound;
    bool has_memory = bounds && more, is_wider = false;
    const char *name;
    json_object_foreach(more, name, bound) {
        is_wider |= json_number_value(bound) > json_number_value(json_object_get(bounds, name));
        has_memory = has_memory && ort_raise_bound(bounds, name, json_number_value(bound));
    }
    if (has_memory && is_wider) {
        char *text = ort_json_dump(bounds, 0);
        has_memory = text && json_object_set_new(held, "lossy", json_string(text)) == 0;
        free(text);
    }
    json_decref(bounds);
    json_decref(more);
    return has_memory;
}

bool ort_join_lossy_marks(json_t *held, const json_t *coming) {
    if (ort_marked_error(coming) > ort_marked_error(held) &&
        json_object_set(held, "max_abs_error", json_object_get(coming, "max_abs_error")) != 0)
        return false;
    return !json_object_get(coming, "lossy") || join_bounds(held, coming);
}

ort_status ort_column_join_lossy_marks(ort_column *column, const char *coming, ort_arena *arena, ort_error *err) {
    if (!has_marks(coming) || strcmp(column->attributes, coming) == 0) return ORTHANT_OK;
    json_t *held = parse(column->attributes), *given = parse(coming);
    char *text = held && given && ort_join_lossy_marks(held, given) ? ort_json_dump(held, JSON_COMPACT) : NULL;
    const char *kept = text ? ort_arena_text(arena, text, strlen(text)) : NULL;
    free(text);
    json_decref(held);
    json_decref(given);
    if (!kept) return ort_no_memory(err);
    column->attributes = kept;
    return ORTHANT_OK;
}
