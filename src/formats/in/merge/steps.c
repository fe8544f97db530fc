/* Each step of each piece gets a key: its time, if it has one. Steps with one key are one merged step. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/in/cf/clock.h"
#include "formats/in/merge/pieces.h"

static const char *joined_name(const ort_merge *self) { return ort_merged_dimensions(self)[self->joined].name; }

/* The dimension's own coordinate says nothing if it is no time, or if one field starts at one stamp in two pieces whose
 * auxiliary times differ. */
static void prefer_auxiliary_times(ort_merge *self) {
    const ort_merge_piece *first = NULL;
    bool useless = false;
    for (const ort_merge_piece *piece = ort_pieces(self); piece < ort_pieces(self) + ort_piece_count(self); piece++) {
        if (!piece->steps) continue;
        if (!piece->auxiliary) return;
        if (!first) first = piece;
        useless = useless || !piece->stamps_are_times ||
                  (piece->field == first->field && *piece->stamps == *first->stamps &&
                   *piece->auxiliary != *first->auxiliary);
    }
    for (ort_merge_piece *piece = ort_pieces(self); useless && piece < ort_pieces(self) + ort_piece_count(self);
         piece++) {
        piece->stamps = piece->auxiliary;
        piece->stamps_are_times = true;
    }
}

/* Dates as text, such as WRF's Times, serve where the pieces have no other times. */
static void prefer_dates(ort_merge *self) {
    bool needed = false, any = false;
    for (const ort_merge_piece *piece = ort_pieces(self); piece < ort_pieces(self) + ort_piece_count(self); piece++) {
        if (!piece->steps) continue;
        if (!piece->dates) return;
        needed |= !piece->stamps_are_times;
        any |= !isnan(*piece->dates);
    }
    for (ort_merge_piece *piece = ort_pieces(self); needed && any && piece < ort_pieces(self) + ort_piece_count(self);
         piece++) {
        piece->stamps = piece->dates;
        piece->stamps_are_times = false;
    }
}

/* Without stamps, the pieces that have a field follow one another in the order given. */
static ort_status count_steps(ort_merge *self, ort_error *err) {
    uint64_t *taken = ort_arena_zeroed(&self->arena, ort_merged_count(self) * sizeof *taken);
    if (!taken) return ort_no_memory(err);
    for (ort_merge_piece *piece = ort_pieces(self); piece < ort_pieces(self) + ort_piece_count(self); piece++) {
        uint64_t first = piece->field < 0 ? 0 : taken[piece->field];
        if (!(piece->stamps = ort_arena_zeroed(&self->arena, piece->steps * sizeof(double)))) return ort_no_memory(err);
        for (uint64_t i = 0; i < piece->steps; i++) piece->stamps[i] = (double)(first + i);
        for (size_t i = 0; i < piece->grid->variable_count; i++) taken[piece->merged[i]] = first + piece->steps;
        if (first)
            ort_reading_say(self->reading, NULL, "'%s' has no times, so the files join along it in the order given",
                            joined_name(self));
    }
    return ORTHANT_OK;
}

static bool same_stamps(const ort_merge_piece *a, const ort_merge_piece *b) {
    return a->steps == b->steps && memcmp(a->stamps, b->stamps, a->steps * sizeof *a->stamps) == 0;
}

static ort_status choose_stamps(ort_merge *self, bool *all_alike, ort_error *err) {
    prefer_auxiliary_times(self);
    prefer_dates(self);
    const ort_merge_piece *with = NULL, *without = NULL, *incomplete = NULL;
    *all_alike = true;
    for (const ort_merge_piece *piece = ort_pieces(self); piece < ort_pieces(self) + ort_piece_count(self); piece++) {
        if (!piece->steps) continue;
        *all_alike &= piece->stamps && (!with || same_stamps(with, piece));
        if (piece->stamps) with = piece;
        else without = piece;
        for (uint64_t i = 0; piece->stamps && i < piece->steps; i++)
            if (!isfinite(piece->stamps[i])) incomplete = piece;
    }
    if (!with) return count_steps(self, err);
    if (without)
        return ort_fail(err, ORTHANT_BAD_DATA, "axis '%s' has a coordinate in '%s', but none in '%s'",
                        joined_name(self), with->name, without->name);
    if (incomplete && !*all_alike)
        return ort_fail(err, ORTHANT_BAD_DATA,
                        "axis '%s' has a missing value in '%s', so the files cannot be put in order", joined_name(self),
                        incomplete->name);
    return ORTHANT_OK;
}

static int by_key(const void *left, const void *right) {
    const ort_step_part *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    if (a->repeat != b->repeat) return a->repeat < b->repeat ? -1 : 1;
    if (a->piece != b->piece) return a->piece < b->piece ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Gives the shortest step within a piece. Pieces that all have the same stamps keep their order, whatever it is. */
static double list_parts(ort_merge *self, bool all_alike) {
    double shortest = INFINITY;
    ort_step_part *part = self->parts;
    for (size_t number = 0; number < ort_piece_count(self); number++) {
        ort_merge_piece *piece = &ort_pieces(self)[number];
        piece->first_step = piece->last_step = UINT64_MAX;
        for (uint64_t i = 0; i < piece->steps; i++, part++) {
            *part = (ort_step_part){all_alike ? (double)i : piece->stamps[i], i, (uint32_t)number};
            if (i && part->key == part[-1].key) part->repeat = part[-1].repeat + 1;
            else if (i) shortest = fmin(shortest, fabs(part->key - part[-1].key));
        }
    }
    return shortest;
}

ort_status ort_merge_steps(ort_merge *self, ort_error *err) {
    bool all_alike;
    ORTHANT_TRY(choose_stamps(self, &all_alike, err));
    size_t count = 0, steps = 0;
    for (size_t i = 0; i < ort_piece_count(self); i++) count += ort_pieces(self)[i].steps;
    self->parts = ort_arena_zeroed(&self->arena, count * sizeof *self->parts);
    self->first_part = ort_arena_zeroed(&self->arena, (count + 1) * sizeof *self->first_part);
    if (!self->parts || !self->first_part) return ort_no_memory(err);
    double shortest = list_parts(self, all_alike), tolerance = isinf(shortest) ? 0 : shortest / 1000;
    qsort(self->parts, count, sizeof *self->parts, by_key);
    for (size_t i = 0; i < count; i++) {
        const ort_step_part *part = &self->parts[i], *head = &self->parts[steps ? self->first_part[steps - 1] : 0];
        ort_merge_piece *piece = &ort_pieces(self)[part->piece];
        if (!steps || part->key - head->key > tolerance || part->repeat != head->repeat ||
            piece->last_step == steps - 1)
            self->first_part[steps++] = i;
        piece->last_step = steps - 1;
        piece->first_step = ORTHANT_MIN(piece->first_step, piece->last_step);
    }
    self->first_part[steps] = count;
    ort_merged_dimensions(self)[self->joined].length = steps;
    return ort_merge_check_steps(self, err);
}

static bool starts_before(const ort_merge *self, const ort_step_part *a, const ort_step_part *b) {
    const ort_merge_piece *first = &ort_pieces(self)[a->piece], *second = &ort_pieces(self)[b->piece];
    if (first->is_dataset != second->is_dataset) return first->is_dataset;
    return first->first_step != second->first_step ? first->first_step < second->first_step : a->piece < b->piece;
}

const ort_step_part *ort_merge_owner(const ort_merge *self, size_t variable, uint64_t step) {
    bool is_data = ort_merged_variables(self)[variable].is_data;
    const ort_step_part *owner = NULL;
    for (size_t i = self->first_part[step]; i < self->first_part[step + 1]; i++) {
        const ort_step_part *part = &self->parts[i];
        if (ort_piece_variable(&ort_pieces(self)[part->piece], variable) < 0) continue;
        if (!owner || (is_data ? starts_before(self, part, owner) != (self->overlap == ORTHANT_OVERLAP_LAST)
                               : part->piece < owner->piece))
            owner = part;
    }
    return owner;
}

static bool follows(const ort_step_part *first, const ort_step_part *next, uint64_t distance) {
    return first && next ? next->piece == first->piece && next->index == first->index + distance : first == next;
}

const ort_step_part *ort_merge_run(const ort_merge *self, size_t variable, uint64_t step, uint64_t most,
                                   uint64_t *run) {
    const ort_step_part *owner = ort_merge_owner(self, variable, step);
    *run = 1;
    while (*run < most && follows(owner, ort_merge_owner(self, variable, step + *run), *run)) ++*run;
    return owner;
}

ort_short_text ort_merge_step_text(const ort_merge *self, uint64_t step) {
    const ort_step_part *part = &self->parts[self->first_part[step]];
    const ort_merge_piece *piece = &ort_pieces(self)[part->piece];
    if (piece->stamps == piece->dates && !isnan(piece->dates[part->index]))
        return ort_date_key_text(piece->dates[part->index]);
    for (size_t i = 0; piece->stamps_are_times && i < piece->grid->variable_count; i++) {
        const ort_variable_facts *facts = &piece->grid->variables[i].facts;
        if (facts->role == ORTHANT_TIME && facts->rank == 1 && ort_joined_axis(self, piece->merged[i]) == 0)
            return ort_format_moment(facts->clock.calendar, piece->stamps[part->index]);
    }
    return ort_format_float(piece->stamps[part->index]);
}
