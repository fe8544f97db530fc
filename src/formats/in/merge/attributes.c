/* What the attributes of all pieces say together. One that differs between them would be false of some, and is dropped.
 */
#include <string.h>

#include "formats/in/attributes.h"
#include "formats/in/merge/pieces.h"

static const char *const member_attributes[ORTHANT_MEMBER_ATTRIBUTES] = {
    "variant_label", "realization", "realization_index", "ensemble_member", "driving_model_ensemble_member",
    "source_id",     "model_id"};

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0) names++;
    return *names;
}

/* Whatever their types, which a Zarr store does not keep. */
static bool same_attribute(const json_t *a, const json_t *b) {
    ort_attribute_number first, second;
    if (json_equal(a, b)) return true;
    if (json_is_string(a) || json_is_string(b)) return false;
    for (size_t i = 0;; i++) {
        bool in_a = ort_attribute_number_at(a, i, &first), in_b = ort_attribute_number_at(b, i, &second);
        if (!in_a || !in_b) return i && in_a == in_b;
        if (first.value != second.value) return false;
    }
}

static ort_status note_member(ort_merge *self, ort_merge_piece *piece, const json_t *attributes, ort_error *err) {
    for (size_t i = 0; i < ORTHANT_MEMBER_ATTRIBUTES; i++) {
        const char *text = ort_attribute_text(attributes, member_attributes[i]);
        ort_attribute_number number;
        ort_short_text spelled;
        if (ort_attribute_number_at(json_object_get(attributes, member_attributes[i]), 0, &number)) {
            spelled = ort_format_float((double)number.value);
            text = spelled.text;
        }
        if (*text && !(piece->member[i] = ort_arena_text(&self->arena, text, strlen(text)))) return ort_no_memory(err);
    }
    return ORTHANT_OK;
}

/* A null stands for an attribute that was dropped, so that no later piece brings it back. A dataset has no record of
 * those, and so gains none from an append. */
static bool gather(ort_merge *self, ort_merge_piece *piece, json_t *attributes) {
    static const char *const of_the_first[] = {"Conventions", "title", "history", "license", "references", NULL};
    bool may_add = piece->is_dataset || !ort_pieces(self)->is_dataset;
    for (void *at = json_object_iter(attributes); at; at = json_object_iter_next(attributes, at)) {
        const char *name = json_object_iter_key(at);
        json_t *given = json_object_iter_value(at), *held = json_object_get(self->attributes, name);
        bool stays = is_among(name, of_the_first);
        if (held ? stays || same_attribute(held, given) : !may_add && !stays) continue;
        piece->contradicts |= held && !json_is_null(held);
        if (json_object_set(self->attributes, name, held ? json_null() : given) != 0) return false;
    }
    return true;
}

ort_status ort_merge_global_attributes(ort_merge *self, ort_merge_piece *piece, ort_error *err) {
    json_t *attributes = json_loads(piece->grid->attributes, JSON_ALLOW_NUL, NULL);
    if (!self->attributes) self->attributes = json_object();
    ort_status status = attributes && self->attributes && gather(self, piece, attributes)
                            ? note_member(self, piece, attributes, err)
                            : ort_no_memory(err);
    json_decref(attributes);
    return status;
}

void ort_merge_finish_attributes(ort_merge *self) {
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe(self->attributes, next, name, value) {
        if (json_is_null(value)) json_object_del(self->attributes, name);
    }
}

void ort_drop_differing_attributes(ort_merged_variable *merged, const json_t *given) {
    /* These are checked, or describe only how the first piece stores or names the variable. */
    static const char *const of_the_first[] = {"units",         "calendar",     "long_name",  "history",   "_FillValue",
                                               "missing_value", "scale_factor", "add_offset", "_Unsigned", NULL};
    /* These are claims about all the values, which a piece without them does not make. */
    static const char *const ranges[] = {"valid_range", "valid_min", "valid_max", "actual_range", NULL};
    const char *name;
    json_t *held;
    void *next;
    json_object_foreach_safe(merged->attributes, next, name, held) {
        const json_t *other = json_object_get(given, name);
        if (is_among(name, of_the_first) || is_among(name, ort_cf_references)) continue;
        if (other ? !same_attribute(held, other) : is_among(name, ranges)) json_object_del(merged->attributes, name);
    }
}

ort_status ort_merge_check_member(const ort_merge *self, const ort_merge_piece *piece, ort_error *err) {
    if (piece->field < 0) return ORTHANT_OK;
    const ort_merged_variable *field = &ort_merged_variables(self)[piece->field];
    const ort_merge_piece *first = &ort_pieces(self)[field->first];
    for (size_t i = 0; i < ORTHANT_MEMBER_ATTRIBUTES; i++)
        if (first->member[i] && piece->member[i] && strcmp(first->member[i], piece->member[i]) != 0)
            return ort_fail(err, ORTHANT_BAD_DATA,
                            "variable '%s' has the %s '%s' in '%s', but '%s' in '%s'; members of an ensemble cannot be "
                            "joined, so build a dataset for each",
                            field->variable.name, member_attributes[i], first->member[i], first->name, piece->member[i],
                            piece->name);
    return ORTHANT_OK;
}
