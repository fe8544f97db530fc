/* Scalars of one name whose values differ between pieces. No piece's value may stand for another's.
 *
 * - Pieces of different variables each keep their own: the later `height` becomes `height_2`.
 * - For one variable, a coordinate that differs is refused, since its files would need a new dimension.
 * - Any other scalar, ERA5's expver and the start of a forecast get a value for each step. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "formats/in/attributes.h"
#include "formats/in/merge/pieces.h"

/* One of the piece's scalars. */
typedef struct scalar {
    ort_merge *merge;
    ort_merge_piece *piece;
    size_t own;
    const ort_grid_variable *given;
    json_t *attributes;
    bool is_named; /* by an attribute of another variable */
    bool is_placed;
} scalar;

static const char *const naming_attributes[] = {"coordinates", "grid_mapping", "formula_terms"};

static ort_merged_variable *merged_at(const scalar *self, int variable) {
    return &ort_merged_variables(self->merge)[variable];
}

static bool differ_beyond_float32(const json_t *a, const json_t *b) {
    ort_attribute_number first, second;
    for (size_t i = 0; ort_attribute_number_at(a, i, &first) && ort_attribute_number_at(b, i, &second); i++)
        if (fabsl(first.value - second.value) > 1e-6 * fabsl(first.value)) return true;
    return false;
}

/* The value of a map projection means nothing: its attributes define it. */
static bool same_projection(json_t *a, const json_t *b) {
    for (void *at = json_object_iter(a); at; at = json_object_iter_next(a, at))
        if (*json_object_iter_key(at) != '_' &&
            differ_beyond_float32(json_object_iter_value(at), json_object_get(b, json_object_iter_key(at))))
            return false;
    return ort_attribute_is(a, "grid_mapping_name", ort_attribute_text(b, "grid_mapping_name"));
}

static ort_status read_value(ort_merge *self, const ort_merge_piece *piece, size_t own, ort_scalar *out,
                             ort_error *err) {
    ORTHANT_TRY(ort_cf_read_meaning(piece->grid, own, &(ort_box){.cells = 1}, &self->spare[0], err));
    *out = *(const ort_scalar *)self->spare[0].bytes;
    bool is_text = piece->grid->variables[own].dtype == ORTHANT_DTYPE_STRING;
    return !is_text || ort_strings_adopt(&self->reading->strings, &out->s) ? ORTHANT_OK : ort_no_memory(err);
}

static ort_status read_held(ort_merge *self, size_t variable, ort_scalar *out, ort_error *err) {
    const ort_merge_piece *holder = &ort_pieces(self)[ort_merged_variables(self)[variable].holder];
    return read_value(self, holder, (size_t)ort_piece_variable(holder, variable), out, err);
}

ort_status ort_scalar_agrees(ort_merge *self, size_t variable, const ort_merge_piece *piece, size_t own,
                             json_t *attributes, bool *agrees, ort_error *err) {
    const ort_merged_variable *merged = &ort_merged_variables(self)[variable];
    const ort_grid_variable *given = &piece->grid->variables[own];
    bool is_text = given->dtype == ORTHANT_DTYPE_STRING, is_time = given->facts.role == ORTHANT_TIME,
         other_scale = false;
    *agrees = false;
    if (merged->variable.facts.rank) return ORTHANT_OK;
    if (json_object_get(attributes, "grid_mapping_name") && json_object_get(merged->attributes, "grid_mapping_name")) {
        *agrees = same_projection(attributes, merged->attributes);
        return ORTHANT_OK;
    }
    if (is_text != (merged->variable.dtype == ORTHANT_DTYPE_STRING) ||
        is_time != (merged->variable.facts.role == ORTHANT_TIME))
        return ORTHANT_OK;
    ort_scalar held, value;
    ORTHANT_TRY(read_held(self, variable, &held, err));
    ORTHANT_TRY(read_value(self, piece, own, &value, err));
    if (!is_time)
        ORTHANT_TRY(ort_units_differ_in_scale(ort_attribute_text(merged->attributes, "units"),
                                              ort_attribute_text(attributes, "units"), &other_scale, err));
    bool in_float32 =
        !is_time && (given->dtype == ORTHANT_DTYPE_FLOAT32 || merged->variable.dtype == ORTHANT_DTYPE_FLOAT32);
    if (is_text) *agrees = held.s == value.s;
    else if (isnan(held.f) || isnan(value.f)) *agrees = isnan(held.f) && isnan(value.f);
    else *agrees = !other_scale && (in_float32 ? (float)held.f == (float)value.f : held.f == value.f);
    return ORTHANT_OK;
}

static const char *value_text(const ort_grid_variable *variable, ort_scalar value, ort_short_text *room) {
    if (variable->dtype == ORTHANT_DTYPE_STRING) return ort_string_text(value.s);
    *room = variable->facts.role == ORTHANT_TIME ? ort_format_moment(variable->facts.clock.calendar, value.f)
                                                 : ort_format_float(value.f);
    return room->text;
}

static const char *units_text(const ort_grid_variable *variable, const json_t *attributes) {
    const char *units = ort_attribute_text(attributes, "units");
    return variable->facts.role == ORTHANT_TIME || strcmp(units, "1") == 0 ? "" : units;
}

static ort_status refuse(const scalar *self, int variable, const char *user, ort_error *err) {
    const ort_merged_variable *merged = merged_at(self, variable);
    const char *holder = ort_pieces(self->merge)[merged->holder].name;
    if (json_object_get(self->attributes, "grid_mapping_name"))
        return ort_fail(err, ORTHANT_BAD_DATA, "variable '%s' has another map projection, '%s', in '%s' than in '%s'",
                        user, self->given->name, self->piece->name, holder);
    ort_scalar held, value;
    ort_short_text room[2];
    ORTHANT_TRY(read_held(self->merge, (size_t)variable, &held, err));
    ORTHANT_TRY(read_value(self->merge, self->piece, self->own, &value, err));
    const char *units[] = {units_text(&merged->variable, merged->attributes),
                           units_text(self->given, self->attributes)};
    return ort_fail(
        err, ORTHANT_BAD_DATA,
        "variable '%s' has the scalar '%s' = %s%s%s in '%s', but %s%s%s in '%s'; files cannot be joined along "
        "a scalar, so build a dataset for each value, or first make it a dimension, as xarray.concat does",
        user, self->given->name, value_text(&merged->variable, held, &room[0]), *units[0] ? " " : "", units[0], holder,
        value_text(self->given, value, &room[1]), *units[1] ? " " : "", units[1], self->piece->name);
}

/* Its bounds get the same suffix. */
static ort_status place(scalar *self, const char *name, ort_error *err) {
    const char *suffix = name + strlen(self->given->name),
               *bounds_name = ort_attribute_text(self->attributes, "bounds");
    self->is_placed = true;
    if (!*suffix) return ORTHANT_OK;
    self->piece->names[self->own] = name;
    int bounds = ort_cf_find_variable(self->piece->grid, bounds_name, strlen(bounds_name));
    if (bounds < 0) return ORTHANT_OK;
    char *renamed = ort_arena_zeroed(&self->merge->arena, strlen(bounds_name) + strlen(suffix) + 1);
    if (!renamed) return ort_no_memory(err);
    stpcpy(stpcpy(renamed, bounds_name), suffix);
    self->piece->names[bounds] = renamed;
    return ORTHANT_OK;
}

/* Whether the piece can give its value to each of its steps of a merged variable. */
static bool has_steps_for(const scalar *self, int variable) {
    return self->piece->steps && merged_at(self, variable)->variable.facts.rank == 1 &&
           ort_joined_axis(self->merge, (size_t)variable) == 0;
}

static ort_status fits(const scalar *self, int variable, bool *out, ort_error *err) {
    if ((*out = has_steps_for(self, variable))) return ORTHANT_OK;
    return ort_scalar_agrees(self->merge, (size_t)variable, self->piece, self->own, self->attributes, out, err);
}

static bool is_called(const scalar *self, const char *name) {
    return strcasecmp(self->given->name, name) == 0 || ort_attribute_is(self->attributes, "standard_name", name);
}

static bool names_a_member_or_level(const scalar *self) {
    static const char *const names[] = {"realization",     "member", "member_id", "ensemble",
                                        "ensemble_member", "number", "height",    "depth",
                                        "level",           "lev",    "plev"};
    for (size_t i = 0; i < ORTHANT_COUNT(names); i++)
        if (is_called(self, names[i])) return true;
    return json_object_get(self->attributes, "axis") || json_object_get(self->attributes, "grid_mapping_name") ||
           self->given->facts.role == ORTHANT_LONGITUDE || ort_cf_is_latitude(self->given->name, self->attributes);
}

/* `user` is a variable that the piece shares with an earlier one, whose scalar of this name is `variable`. */
static ort_status place_with(scalar *self, int variable, const char *user, ort_error *err) {
    ort_merged_variable *merged = merged_at(self, variable);
    bool agrees, has_steps = self->piece->steps && ort_pieces(self->merge)[merged->holder].steps;
    ORTHANT_TRY(fits(self, variable, &agrees, err));
    if (!agrees && !merged->variable.facts.rank) {
        bool is_coordinate =
            self->is_named || names_a_member_or_level(self) || (self->given->facts.role == ORTHANT_TIME && !has_steps);
        bool is_of_forecast = self->piece->stamps_are_times && is_called(self, "forecast_reference_time");
        if (is_coordinate && !(has_steps && (is_of_forecast || is_called(self, "expver"))))
            return refuse(self, variable, user, err);
        if (has_steps) ort_merge_spread_scalar(self->merge, (size_t)variable);
    }
    return place(self, merged->variable.name, err);
}

/* Whether `name` is the scalar's own, or that with a suffix such as "_2". */
static bool is_variant(const scalar *self, const char *name, size_t length) {
    size_t own = strlen(self->given->name);
    if (length < own || strncmp(name, self->given->name, own) != 0) return false;
    if (length == own) return true;
    return name[own] == '_' && length > own + 1 && strspn(name + own + 1, "0123456789") >= length - own - 1 &&
           ort_cf_find_variable(self->piece->grid, name, length) < 0;
}

/* A variable that an earlier piece has too names the merged scalar that it must have. */
static ort_status follow_user(scalar *self, const char *user, const char *attribute, ort_error *err) {
    int earlier = ort_merged_find(self->merge, user, strlen(user));
    const char *name = earlier < 0 ? "" : ort_attribute_text(merged_at(self, earlier)->attributes, attribute);
    for (size_t length; (length = ort_cf_next_name(&name)); name += length) {
        int variable = is_variant(self, name, length) ? ort_merged_find(self->merge, name, length) : -1;
        if (variable >= 0) return place_with(self, variable, user, err);
    }
    return ORTHANT_OK;
}

static ort_status follow_names(const ort_merge_piece *piece, size_t user, scalar *scalars, ort_error *err) {
    json_t *attributes = json_loads(piece->grid->variables[user].attributes, JSON_ALLOW_NUL, NULL);
    ort_status status = attributes ? ORTHANT_OK : ort_no_memory(err);
    for (size_t i = 0; i < ORTHANT_COUNT(naming_attributes); i++) {
        const char *name = ort_attribute_text(attributes, naming_attributes[i]);
        for (size_t length; status == ORTHANT_OK && (length = ort_cf_next_name(&name)); name += length) {
            int own = ort_cf_find_variable(piece->grid, name, length);
            if (own < 0 || own == (int)user || !scalars[own].given) continue;
            scalars[own].is_named = true;
            status = follow_user(&scalars[own], piece->names[user], naming_attributes[i], err);
        }
    }
    json_decref(attributes);
    return status;
}

/* The merged number of the piece's first variable of data that an earlier piece has too, or -1. A variable of fewer
 * dimensions than the piece's others may only accompany them. */
static int shared_field(const ort_merge *self, const ort_merge_piece *piece) {
    int found = -1;
    for (size_t i = 0, most = 0; i < piece->grid->variable_count; i++) {
        unsigned rank = piece->grid->variables[i].facts.rank;
        if (piece->uses[i] != ORTHANT_CF_DATA || rank < most || (rank == most && found >= 0)) continue;
        found = ort_merged_find(self, piece->names[i], strlen(piece->names[i]));
        most = rank;
    }
    return found;
}

/* Takes the first merged scalar of its name that it agrees with. Failing that, it belongs with the one that came with
 * `field`, or else gets a name of its own. */
static ort_status place_by_value(scalar *self, int field, ort_error *err) {
    const ort_merge_piece *earlier = field < 0 ? NULL : &ort_pieces(self->merge)[merged_at(self, field)->first];
    size_t room = strlen(self->given->name) + sizeof "_4294967295";
    char *name = ort_arena_zeroed(&self->merge->arena, room);
    if (!name) return ort_no_memory(err);
    int rival = -1;
    stpcpy(name, self->given->name);
    for (unsigned number = 2;; snprintf(name, room, "%s_%u", self->given->name, number++)) {
        if (!is_variant(self, name, strlen(name))) continue;
        int variable = ort_merged_find(self->merge, name, strlen(name));
        if (variable < 0) break;
        bool agrees, came_with_field = earlier && ort_piece_variable(earlier, (size_t)variable) >= 0;
        if (rival >= 0 && !came_with_field) continue;
        ORTHANT_TRY(fits(self, variable, &agrees, err));
        if (agrees && (came_with_field || !earlier || self->is_named)) return place(self, name, err);
        if (came_with_field && rival < 0 && !self->is_named) rival = variable;
    }
    if (rival >= 0) return place_with(self, rival, merged_at(self, field)->variable.name, err);
    if (strcmp(name, self->given->name) != 0)
        ort_reading_say(self->merge->reading, self->piece->name,
                        "its '%s' is not that of the other variables, and becomes '%s'", self->given->name, name);
    return place(self, name, err);
}

static ort_status place_all(ort_merge *self, ort_merge_piece *piece, scalar *scalars, ort_error *err) {
    const ort_grid *grid = piece->grid;
    for (size_t i = 0; i < grid->variable_count; i++) {
        if (grid->variables[i].facts.rank) continue;
        scalars[i] = (scalar){self, piece, i, &grid->variables[i],
                              json_loads(grid->variables[i].attributes, JSON_ALLOW_NUL, NULL)};
        if (!scalars[i].attributes) return ort_no_memory(err);
    }
    for (size_t i = 0; i < grid->variable_count; i++) ORTHANT_TRY(follow_names(piece, i, scalars, err));
    int field = shared_field(self, piece);
    for (size_t i = 0; i < grid->variable_count; i++)
        if (scalars[i].given && !scalars[i].is_placed) ORTHANT_TRY(place_by_value(&scalars[i], field, err));
    return ORTHANT_OK;
}

ort_status ort_merge_scalars(ort_merge *self, ort_merge_piece *piece, ort_error *err) {
    size_t count = piece->grid->variable_count;
    bool any = false;
    for (size_t i = 0; i < count; i++) any |= !piece->grid->variables[i].facts.rank;
    if (!any || piece == ort_pieces(self)) return ORTHANT_OK;
    scalar *scalars = calloc(count, sizeof *scalars);
    if (!scalars) return ort_no_memory(err);
    ort_status status = place_all(self, piece, scalars, err);
    for (size_t i = 0; i < count; i++) json_decref(scalars[i].attributes);
    free(scalars);
    return status;
}

void ort_merge_spread_scalar(ort_merge *self, size_t variable) {
    ort_merged_variable *merged = &ort_merged_variables(self)[variable];
    merged->variable.facts.rank = 1;
    merged->variable.facts.dimensions[0] = (uint16_t)self->joined;
    self->changes_dataset |= ort_pieces(self)[merged->holder].is_dataset;
}
