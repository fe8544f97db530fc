#include <inttypes.h>

#include "formats/in/merge/pieces.h"

static const ort_merge_piece *piece_of(const ort_merge *self, const ort_step_part *part) {
    return &ort_pieces(self)[part->piece];
}

static const ort_grid_variable *variable_at(const ort_merge *self, size_t variable) {
    return &ort_merged_variables(self)[variable].variable;
}

static bool is_series(const ort_merge *self, size_t variable) {
    return ort_merged_variables(self)[variable].is_data && ort_joined_axis(self, variable) >= 0;
}

static bool has_all_series_of(const ort_merge *self, const ort_merge_piece *piece, const ort_merge_piece *other) {
    for (size_t own = 0; own < other->grid->variable_count; own++)
        if (is_series(self, other->merged[own]) && ort_piece_variable(piece, other->merged[own]) < 0) return false;
    return true;
}

static bool lies_within_dataset(const ort_merge *self, const ort_merge_piece *piece) {
    const ort_merge_piece *dataset = ort_pieces(self);
    return dataset->is_dataset && piece->steps && piece->last_step < dataset->steps;
}

/* Files of different variables often each carry one more, such as the date as a number: that is no overlap if they
 * agree on it. Nor is a file whose steps the dataset has, all with the same values. */
static ort_status check_overlap(ort_merge *self, size_t variable, uint64_t step, ort_error *err) {
    const ort_step_part *owner = ort_merge_owner(self, variable, step);
    for (size_t i = self->first_part[step]; i < self->first_part[step + 1]; i++) {
        const ort_step_part *part = &self->parts[i];
        const ort_merge_piece *piece = piece_of(self, part);
        if (part == owner || ort_piece_variable(piece, variable) < 0) continue;
        const ort_merge_piece *first = piece_of(self, owner);
        bool agree = false;
        if ((first->is_dataset && lies_within_dataset(self, piece)) ||
            (!has_all_series_of(self, first, piece) && !has_all_series_of(self, piece, first)))
            ORTHANT_TRY(ort_pieces_agree(self, variable, owner, part, &agree, err));
        if (agree) continue;
        return ort_fail(err, ORTHANT_BAD_DATA,
                        "'%s' and '%s' overlap: both have '%s' at %s = %s; choose one with --overlap first or "
                        "--overlap last",
                        first->name, piece->name, variable_at(self, variable)->name,
                        ort_merged_dimensions(self)[self->joined].name, ort_merge_step_text(self, step).text);
    }
    return ORTHANT_OK;
}

/* Steps that lie between a piece's own must bring its field too, or else the pieces are not on one axis. */
static ort_status check_between(ort_merge *self, const ort_merge_piece *piece, ort_error *err) {
    const char *axis = ort_merged_dimensions(self)[self->joined].name;
    if (!piece->steps || piece->field < 0 || piece->last_step - piece->first_step < piece->steps) return ORTHANT_OK;
    for (uint64_t step = piece->first_step; step < piece->last_step; step++) {
        if (ort_merge_owner(self, (size_t)piece->field, step)) continue;
        return ort_fail(err, ORTHANT_BAD_DATA, "axis '%s' differs: '%s' has %s, which falls between the steps of '%s'",
                        axis, piece_of(self, &self->parts[self->first_part[step]])->name,
                        ort_merge_step_text(self, step).text, piece->name);
    }
    if (!ort_pieces(self)->is_dataset)
        ort_reading_say(self->reading, piece->name, "other files have steps of '%s' between this one's; they alternate",
                        axis);
    return ORTHANT_OK;
}

static void report_gaps(ort_merge *self, size_t variable, uint64_t steps) {
    uint64_t lacking = 0, first = 0;
    for (uint64_t step = steps; step--;) {
        if (ort_merge_owner(self, variable, step)) continue;
        lacking++;
        first = step;
    }
    if (lacking)
        ort_reading_say(self->reading, NULL,
                        "no file has '%s' at %" PRIu64 " of the %" PRIu64
                        " steps, the first at %s; it is missing there",
                        variable_at(self, variable)->name, lacking, steps, ort_merge_step_text(self, first).text);
}

/* Call it once the overlaps are known to agree. */
static void note_repeat(ort_merge *self, ort_merge_piece *piece) {
    piece->is_repeat = lies_within_dataset(self, piece);
    for (size_t own = 0; own < piece->grid->variable_count; own++)
        piece->is_repeat &= ort_piece_variable(ort_pieces(self), piece->merged[own]) >= 0;
}

ort_status ort_merge_check_steps(ort_merge *self, ort_error *err) {
    uint64_t steps = ort_merged_dimensions(self)[self->joined].length;
    for (size_t i = 0; i < ort_merged_count(self) && self->overlap == ORTHANT_OVERLAP_FAILS; i++)
        for (uint64_t step = 0; is_series(self, i) && step < steps; step++)
            ORTHANT_TRY(check_overlap(self, i, step, err));
    ORTHANT_TRY(ort_merge_check_periods(self, err));
    for (size_t i = 1; i < ort_piece_count(self) && self->overlap == ORTHANT_OVERLAP_FAILS; i++)
        note_repeat(self, &ort_pieces(self)[i]);
    for (size_t i = 0; i < ort_piece_count(self); i++) ORTHANT_TRY(check_between(self, &ort_pieces(self)[i], err));
    for (size_t i = 0; i < ort_merged_count(self); i++)
        if (is_series(self, i)) report_gaps(self, i, steps);
    return ORTHANT_OK;
}

/* Equal values do not make two files one: they may be two dry days, with the date in an attribute or in the name. A
 * dataset does not keep its files apart, so only a global attribute tells that a file is not one of them. */
ort_status ort_merge_check_equal_maps(const ort_merge *self, ort_error *err) {
    for (size_t i = 1; i < ort_piece_count(self) && self->overlap == ORTHANT_OVERLAP_FAILS; i++) {
        const ort_merge_piece *piece = &ort_pieces(self)[i];
        size_t count = piece->grid->variable_count, latest = 0;
        for (size_t own = 0; own < count; own++)
            latest = ORTHANT_MAX(latest, ort_merged_variables(self)[piece->merged[own]].first);
        const ort_merge_piece *other = &ort_pieces(self)[latest];
        if (count && other != piece && (other->is_dataset ? piece->contradicts : other->grid->variable_count == count))
            return ort_fail(err, ORTHANT_BAD_DATA,
                            "'%s' and '%s' overlap: they have the same variables, and no time dimension to join them "
                            "along; give them one, as xarray.concat does, or keep one file with --overlap first",
                            other->name, piece->name);
    }
    return ORTHANT_OK;
}
