#include "write/column_units.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/units.h"
#include "dataset/lossy_marks.h"

typedef struct unit_text {
    char text[32];
} unit_text;

static const char *stated_units(const json_t *attributes) {
    static const char *const keys[] = {"units", "unit", "Units", "Unit"};
    for (size_t i = 0; i < ORTHANT_COUNT(keys); i++) {
        const char *units = json_string_value(json_object_get(attributes, keys[i]));
        if (units && *units) return units;
    }
    return NULL;
}

/* ROOT has no place for units but a title, as in "pt [GeV]" or "pt (GeV)". */
static unit_text units_in_title(const json_t *attributes) {
    const char *title = json_string_value(json_object_get(attributes, "title")) ?: "";
    size_t size = strlen(title);
    const char *start =
        size && strchr("])", title[size - 1]) ? strrchr(title, title[size - 1] == ']' ? '[' : '(') : NULL;
    unit_text found = {""};
    if (start) snprintf(found.text, sizeof found.text, "%.*s", (int)(title + size - start - 2), start + 1);
    return found;
}

static ort_status compare(const json_t *held, const json_t *coming, const char *name, const char *origin,
                          ort_error *err) {
    unit_text held_title = units_in_title(held), coming_title = units_in_title(coming);
    const char *before = stated_units(held), *now = stated_units(coming);
    bool same = true, differ = false;
    if (before && now) ORTHANT_TRY(ort_units_same(before, now, &same, err));
    else
        ORTHANT_TRY(ort_units_differ_in_scale(before = before ?: held_title.text, now = now ?: coming_title.text,
                                              &differ, err));
    if (same && !differ) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_BAD_DATA,
                    "column '%s' is in %s here, but in %s in '%s'; convert one, or leave it out with --columns", name,
                    now, before, origin);
}

static ort_status gain_attributes(ort_column *column, json_t *held, json_t *coming, ort_arena *arena, ort_error *err) {
    size_t count = json_object_size(held);
    json_object_del(coming, "path"); /* how one file nests the column says nothing of the others */
    if (json_object_update_missing(held, coming) != 0) return ort_no_memory(err);
    if (json_object_size(held) == count) return ORTHANT_OK;
    char *text = ort_json_dump(held, JSON_COMPACT);
    const char *kept = text ? ort_arena_text(arena, text, strlen(text)) : NULL;
    free(text);
    if (!kept) return ort_no_memory(err);
    column->attributes = kept;
    return ORTHANT_OK;
}

/* NULL without memory. */
static json_t *parse(const char *attributes) {
    json_error_t problem;
    bool ran_out;
    json_t *object = ort_json_parse(attributes, strlen(attributes), JSON_ALLOW_NUL, &problem, &ran_out);
    if (json_is_object(object) || (!object && ran_out)) return object;
    json_decref(object);
    return json_object();
}

ort_status ort_join_column_units(ort_column *column, const ort_field *field, const char *origin, ort_arena *arena,
                                 ort_error *err) {
    if (!*field->attributes || strcmp(column->attributes, field->attributes) == 0) return ORTHANT_OK;
    json_t *held = parse(column->attributes), *coming = parse(field->attributes);
    ort_status status = held && coming ? compare(held, coming, column->name, origin, err) : ort_no_memory(err);
    if (status == ORTHANT_OK) status = gain_attributes(column, held, coming, arena, err);
    json_decref(held);
    json_decref(coming);
    return status == ORTHANT_OK ? ort_column_join_lossy_marks(column, field->attributes, arena, err) : status;
}
