/* Matches a piece's variables with those of the pieces before it. */
#include <string.h>

#include "base/units.h"
#include "dataset/lossy_marks.h"
#include "formats/in/attributes.h"
#include "formats/in/merge/pieces.h"

typedef struct arrival {
    ort_merge *merge;
    const ort_merge_piece *piece;
    size_t number; /* of the piece */
    size_t own;
    const ort_grid_variable *given;
    ort_cf_use use;
    json_t *attributes;
    size_t variable;
    ort_merged_variable *merged;
} arrival;

static const char *first_name(const arrival *self) { return ort_pieces(self->merge)[self->merged->first].name; }

static ort_status differs(const arrival *self, const char *what, const char *before, const char *now, ort_error *err) {
    return ort_fail(err, ORTHANT_BAD_DATA, "variable '%s' has %s '%s' in '%s', but '%s' in '%s'", self->given->name,
                    what, before, first_name(self), now, self->piece->name);
}

/* Format 1 has no record of a script that replaced a variable. Its result has no units, and is float64 or int64. */
static bool looks_converted(const arrival *self) {
    ort_dtype stored = self->merged->variable.facts.file_dtype;
    return ort_pieces(self->merge)[self->merged->first].is_dataset && stored != self->given->facts.file_dtype &&
           (stored == ORTHANT_DTYPE_FLOAT64 || stored == ORTHANT_DTYPE_INT64);
}

/* A variable without units agrees with any, and takes the first that it meets. What describes the grid has been
 * compared by its values, so only units that would give those another meaning count. */
static ort_status check_units(const arrival *self, ort_error *err) {
    const char *units = ort_attribute_text(self->attributes, "units"),
               *first = ort_attribute_text(self->merged->attributes, "units");
    bool describes_grid = self->use != ORTHANT_CF_DATA && ort_joined_axis(self->merge, self->variable) < 0;
    if (!*units || (!*first && describes_grid)) return ORTHANT_OK;
    if (!*first && looks_converted(self))
        return ort_fail(
            err, ORTHANT_BAD_DATA,
            "variable '%s' is %s in '%s', with the units '%s', but %s without units in '%s', as if a script "
            "had converted it; build the dataset again, or leave it out with --columns",
            self->given->name, ort_dtype_name(self->given->facts.file_dtype), self->piece->name, units,
            ort_dtype_name(self->merged->variable.facts.file_dtype), first_name(self));
    if (!*first)
        return json_object_set_new(self->merged->attributes, "units", json_string(units)) ? ort_no_memory(err)
                                                                                          : ORTHANT_OK;
    bool same = true, other_scale = false;
    ORTHANT_TRY(describes_grid ? ort_units_differ_in_scale(first, units, &other_scale, err)
                               : ort_units_same(first, units, &same, err));
    return same && !other_scale ? ORTHANT_OK : differs(self, "the units", first, units, err);
}

static bool is_gregorian(ort_calendar calendar) {
    return calendar == ORTHANT_STANDARD || calendar == ORTHANT_PROLEPTIC_GREGORIAN;
}

static ort_status check_meaning(const arrival *self, ort_error *err) {
    const ort_variable_facts *before = &self->merged->variable.facts, *now = &self->given->facts;
    if ((before->role == ORTHANT_TIME) != (now->role == ORTHANT_TIME))
        return ort_fail(err, ORTHANT_BAD_DATA, "variable '%s' is a time in '%s', but cannot be decoded as one in '%s'",
                        self->given->name, now->role == ORTHANT_TIME ? self->piece->name : first_name(self),
                        now->role == ORTHANT_TIME ? first_name(self) : self->piece->name);
    ort_calendar first = before->clock.calendar, calendar = now->clock.calendar;
    if (now->role == ORTHANT_TIME)
        return first == calendar || (is_gregorian(first) && is_gregorian(calendar))
                   ? ORTHANT_OK
                   : differs(self, "the calendar", ort_calendar_name(first), ort_calendar_name(calendar), err);
    return check_units(self, err);
}

static bool same_encoding(const arrival *self) {
    static const char *const names[] = {"scale_factor", "add_offset", "_Unsigned",     "_FillValue",
                                        "valid_range",  "valid_min",  "missing_value", "valid_max"};
    const ort_variable_facts *before = &self->merged->variable.facts, *now = &self->given->facts;
    if (before->file_dtype != now->file_dtype || !ort_clocks_equal(&before->clock, &now->clock)) return false;
    bool packed = before->file_dtype != self->merged->variable.dtype || now->file_dtype != self->given->dtype;
    for (size_t i = 0; packed && i < ORTHANT_COUNT(names); i++) {
        const json_t *a = json_object_get(self->merged->attributes, names[i]),
                     *b = json_object_get(self->attributes, names[i]);
        if ((a || b) && !json_equal(a, b)) return false;
    }
    return true;
}

static ort_status widen(const arrival *self, ort_error *err) {
    ort_grid_variable *merged = &self->merged->variable;
    ort_dtype before = merged->dtype;
    self->merged->mixed |= !same_encoding(self);
    /* The piece's marks come to cover both, and return after those that differ have been dropped. */
    if (!ort_join_lossy_marks(self->attributes, self->merged->attributes)) return ort_no_memory(err);
    ort_drop_differing_attributes(self->merged, self->attributes);
    if (!ort_join_lossy_marks(self->merged->attributes, self->attributes)) return ort_no_memory(err);
    if (!ort_dtype_widen(before, self->given->dtype, &merged->dtype))
        return differs(self, "the type", ort_dtype_name(before), ort_dtype_name(self->given->dtype), err);
    if (!ort_clocks_equal(&merged->facts.clock, &self->given->facts.clock)) merged->dtype = ORTHANT_DTYPE_FLOAT64;
    return ORTHANT_OK;
}

/* A variable without steps is read from one piece, so another one that differs is an overlap. */
static ort_status settle(const arrival *self, ort_error *err) {
    ort_merge *merge = self->merge;
    const ort_merge_piece *holder = &ort_pieces(merge)[self->merged->holder];
    bool agree = self->use >= ORTHANT_CF_BOUNDS;
    if (!self->given->facts.rank)
        ORTHANT_TRY(ort_scalar_agrees(merge, self->variable, self->piece, self->own, self->attributes, &agree, err));
    else if (!agree &&
             (self->given->dtype == ORTHANT_DTYPE_STRING) == (self->merged->variable.dtype == ORTHANT_DTYPE_STRING))
        ORTHANT_TRY(ort_pieces_agree(merge, self->variable, &(ort_step_part){.piece = (uint32_t)self->merged->holder},
                                     &(ort_step_part){.piece = (uint32_t)self->number}, &agree, err));
    if (agree) return ORTHANT_OK;
    if (merge->overlap == ORTHANT_OVERLAP_FAILS)
        return ort_fail(err, ORTHANT_BAD_DATA,
                        "'%s' and '%s' overlap: variable '%s' has other values in each, and no time dimension to join "
                        "them along; choose one with --overlap first or --overlap last",
                        holder->name, self->piece->name, self->given->name);
    if (merge->overlap == ORTHANT_OVERLAP_FIRST) return ORTHANT_OK;
    merge->changes_dataset |= holder->is_dataset;
    self->merged->holder = self->number;
    return widen(self, err);
}

static void print_dimensions(const ort_merge *merge, const ort_variable_facts *facts, ort_buffer *out) {
    ort_buffer_print(out, "(");
    for (unsigned d = 0; d < facts->rank; d++)
        ort_buffer_print(out, "%s%s", d ? ", " : "", ort_merged_dimensions(merge)[facts->dimensions[d]].name);
    ort_buffer_print(out, ")");
}

/* A scalar may be one value for all the steps of its piece. */
static ort_status check_dimensions(const arrival *self, const ort_variable_facts *facts, ort_error *err) {
    ort_merge *merge = self->merge;
    const ort_variable_facts *before = &self->merged->variable.facts;
    if (!before->rank && facts->rank == 1 && facts->dimensions[0] == merge->joined &&
        ort_pieces(merge)[self->merged->holder].steps)
        ort_merge_spread_scalar(merge, self->variable);
    if (!facts->rank && before->rank == 1 && before->dimensions[0] == merge->joined && self->piece->steps)
        return ORTHANT_OK;
    if (before->rank == facts->rank &&
        memcmp(before->dimensions, facts->dimensions, facts->rank * sizeof *facts->dimensions) == 0)
        return ORTHANT_OK;
    merge->spare[0].size = merge->spare[1].size = 0;
    print_dimensions(merge, facts, &merge->spare[0]);
    print_dimensions(merge, before, &merge->spare[1]);
    if (merge->spare[0].failed || merge->spare[1].failed) return ort_no_memory(err);
    return ort_fail(err, ORTHANT_BAD_DATA, "variable '%s' has other dimensions in '%s' than in '%s': %s, and not %s",
                    self->given->name, self->piece->name, first_name(self), (const char *)merge->spare[0].bytes,
                    (const char *)merge->spare[1].bytes);
}

static ort_status join(const arrival *self, const ort_variable_facts *facts, ort_error *err) {
    ORTHANT_TRY(check_dimensions(self, facts, err));
    int axis = ort_joined_axis(self->merge, self->variable);
    for (unsigned d = (unsigned)axis + 1; axis >= 0 && d < facts->rank; d++)
        if (facts->dimensions[d] == self->merge->joined)
            return ort_fail(err, ORTHANT_BAD_DATA, "variable '%s' lies along '%s' twice, so files cannot be joined",
                            self->given->name, ort_merged_dimensions(self->merge)[self->merge->joined].name);
    ORTHANT_TRY(check_meaning(self, err));
    return axis >= 0 ? widen(self, err) : settle(self, err);
}

static ort_status take_variable(ort_merge *merge, ort_merge_piece *piece, size_t own, ort_error *err) {
    const ort_grid_variable *given = &piece->grid->variables[own];
    arrival self = {merge, piece, (size_t)(piece - ort_pieces(merge)), own, given, piece->uses[own]};
    ort_grid_variable renumbered = *given;
    for (unsigned d = 0; d < given->facts.rank; d++)
        renumbered.facts.dimensions[d] = piece->dimensions[given->facts.dimensions[d]];
    size_t count = ort_merged_count(merge);
    size_t length = strlen(renumbered.name = piece->names[own]);
    int found = ort_merged_find(merge, renumbered.name, length);
    self.variable = found < 0 ? count : (size_t)found;
    piece->merged[own] = (uint32_t)self.variable;
    piece->own[self.variable] = (uint32_t)own + 1;
    ort_merged_variable fresh = {renumbered, NULL, self.number, self.number, true};
    if (self.variable == count) ort_buffer_add(&merge->variables, &fresh, sizeof fresh);
    if (merge->variables.failed ||
        (self.variable == count &&
         !ort_hashset_add(&merge->by_name, ort_hash_bytes(renumbered.name, length), count + 1)) ||
        !(self.attributes = json_loads(given->attributes, JSON_ALLOW_NUL, NULL)))
        return ort_no_memory(err);
    self.merged = &ort_merged_variables(merge)[self.variable];
    self.merged->is_data &= self.use == ORTHANT_CF_DATA;
    self.merged->in_a_file |= !piece->is_dataset;
    if (self.variable == count) self.merged->attributes = json_incref(self.attributes);
    ort_status status = self.variable == count ? ort_piece_rename_references(piece, self.attributes, err)
                                               : join(&self, &renumbered.facts, err);
    json_decref(self.attributes);
    return status;
}

ort_status ort_merge_variables(ort_merge *self, ort_merge_piece *piece, ort_error *err) {
    size_t count = piece->grid->variable_count;
    piece->own_count = ort_merged_count(self) + count;
    piece->own = ort_arena_zeroed(&self->arena, piece->own_count * sizeof *piece->own);
    piece->merged = ort_arena_zeroed(&self->arena, count * sizeof *piece->merged);
    piece->uses = ort_arena_zeroed(&self->arena, count);
    if (!piece->own || !piece->merged || !piece->uses) return ort_no_memory(err);
    for (size_t i = 0; i < count; i++) ORTHANT_TRY(ort_cf_mark_uses(piece->grid, i, piece->uses, err));
    ORTHANT_TRY(ort_merge_scalars(self, piece, err));
    piece->field = -1;
    for (size_t i = 0, most = 0; i < count; i++) {
        ORTHANT_TRY(take_variable(self, piece, i, err));
        unsigned rank = piece->grid->variables[i].facts.rank;
        if (piece->uses[i] != ORTHANT_CF_DATA || ort_joined_axis(self, piece->merged[i]) < 0 || rank <= most) continue;
        piece->field = (int)piece->merged[i];
        most = rank;
    }
    return ort_merge_check_member(self, piece, err);
}
