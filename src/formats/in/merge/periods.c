/* Joining files must not move a step into another period. */
#include <string.h>

#include "base/time_axis.h"
#include "formats/in/attributes.h"
#include "formats/in/merge/pieces.h"

/* A step has one period. Files that give it different ones only have the same stamps. */
static ort_status check_step(ort_merge *self, size_t bounds, uint64_t step, ort_error *err) {
    const ort_step_part *owner = ort_merge_owner(self, bounds, step);
    for (size_t i = self->first_part[step]; i < self->first_part[step + 1]; i++) {
        const ort_step_part *part = &self->parts[i];
        const ort_merge_piece *piece = &ort_pieces(self)[part->piece];
        if (part == owner || ort_piece_variable(piece, bounds) < 0) continue;
        bool agree;
        ORTHANT_TRY(ort_pieces_agree(self, bounds, owner, part, &agree, err));
        if (!agree)
            return ort_fail(err, ORTHANT_BAD_DATA,
                            "the step at %s covers another period in '%s' than in '%s', as their '%s' says; build a "
                            "dataset for each, or take the first file's periods with --overlap first",
                            ort_merge_step_text(self, step).text, piece->name, ort_pieces(self)[owner->piece].name,
                            ort_merged_variables(self)[bounds].variable.name);
    }
    return ORTHANT_OK;
}

typedef enum stamping { EITHER, AT_END, ELSEWHERE } stamping;

static ort_status find_stamping(ort_merge *self, const ort_merge_piece *piece, size_t time, size_t bounds,
                                stamping *out, ort_error *err) {
    int own[] = {ort_piece_variable(piece, time), ort_piece_variable(piece, bounds)};
    *out = !piece->steps || ort_merge_owner(self, bounds, piece->last_step) ? EITHER : ELSEWHERE;
    if (own[0] < 0 || own[1] < 0 || ort_cf_whole(piece->grid, (size_t)own[1]).cells != 2 * piece->steps)
        return ORTHANT_OK;
    for (int i = 0; i < 2; i++) {
        ort_box whole = ort_cf_whole(piece->grid, (size_t)own[i]);
        ORTHANT_TRY(ort_cf_read_meaning(piece->grid, (size_t)own[i], &whole, &self->spare[i], err));
    }
    const double *stamps = (const double *)self->spare[0].bytes, *edges = (const double *)self->spare[1].bytes;
    if (ort_is_stamped_at_end(stamps, edges, piece->steps)) *out = AT_END;
    for (uint64_t i = 0; *out == EITHER && i < piece->steps; i++)
        if (edges[2 * i] != edges[2 * i + 1]) *out = ELSEWHERE;
    return ORTHANT_OK;
}

/* Stamps at the end of their periods count for those periods only if all stamps are so. */
static ort_status check_stamping(ort_merge *self, size_t time, size_t bounds, ort_error *err) {
    const char *names[] = {[EITHER] = NULL, [AT_END] = NULL, [ELSEWHERE] = NULL};
    for (size_t i = 0; i < ort_piece_count(self); i++) {
        stamping found;
        ORTHANT_TRY(find_stamping(self, &ort_pieces(self)[i], time, bounds, &found, err));
        names[found] = ort_pieces(self)[i].name;
    }
    if (!names[AT_END] || !names[ELSEWHERE]) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_BAD_DATA,
                    "'%s' stamps each step at the end of its period, and '%s' does not, so its steps would count for "
                    "the next day, month or year; move its stamps to the middle of their bounds first",
                    names[AT_END], names[ELSEWHERE]);
}

ort_status ort_merge_check_periods(ort_merge *self, ort_error *err) {
    const ort_dimension *joined = &ort_merged_dimensions(self)[self->joined];
    int time = ort_merged_find(self, joined->name, strlen(joined->name));
    const ort_merged_variable *axis = time < 0 ? NULL : &ort_merged_variables(self)[time];
    if (!axis || axis->variable.facts.role != ORTHANT_TIME || axis->variable.facts.rank != 1 ||
        ort_joined_axis(self, (size_t)time) < 0 || ort_piece_count(self) < 2)
        return ORTHANT_OK;
    const char *name = ort_attribute_text(axis->attributes, "bounds");
    int bounds = ort_merged_find(self, name, strlen(name));
    if (bounds < 0 || ort_joined_axis(self, (size_t)bounds) != 0 ||
        ort_merged_variables(self)[bounds].variable.facts.role != ORTHANT_TIME)
        return ORTHANT_OK;
    for (uint64_t step = 0; step < joined->length && self->overlap == ORTHANT_OVERLAP_FAILS; step++)
        ORTHANT_TRY(check_step(self, (size_t)bounds, step, err));
    return check_stamping(self, (size_t)time, (size_t)bounds, err);
}
