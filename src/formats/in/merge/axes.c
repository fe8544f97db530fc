/* Matches a piece's dimensions with those of the pieces before it. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "formats/in/cf/clock.h"
#include "formats/in/merge/pieces.h"

static ort_status read_line(ort_merge *self, const ort_merge_piece *piece, int variable, ort_error *err) {
    ort_box whole = ort_cf_whole(piece->grid, (size_t)variable);
    ort_buffer *line = &self->spare[0];
    ORTHANT_TRY(ort_cf_read_meaning(piece->grid, (size_t)variable, &whole, line, err));
    for (size_t i = 0; piece->grid->variables[variable].dtype == ORTHANT_DTYPE_STRING && i < whole.cells; i++)
        if (!ort_strings_adopt(&self->reading->strings, (const ort_string **)line->bytes + i))
            return ort_no_memory(err);
    return ORTHANT_OK;
}

static ort_status keep_line(ort_merge *self, const ort_merge_piece *piece, int variable, double **out, ort_error *err) {
    ORTHANT_TRY(read_line(self, piece, variable, err));
    if (!(*out = ort_arena_zeroed(&self->arena, self->spare[0].size))) return ort_no_memory(err);
    memcpy(*out, self->spare[0].bytes, self->spare[0].size);
    return ORTHANT_OK;
}

static double distance(const ort_merged_axis *axis, double a, double b) {
    return fabs(axis->role == ORTHANT_LONGITUDE ? remainder(a - b, 360) : a - b);
}

static bool same_place(const ort_merged_axis *axis, uint64_t length, uint64_t i, const void *others, uint64_t other) {
    if (axis->is_text)
        return ((const ort_string *const *)axis->values)[i] == ((const ort_string *const *)others)[other];
    const double *values = axis->values, value = values[i], given = ((const double *)others)[other];
    if (value == given || (isnan(value) && isnan(given))) return true;
    /* On a fine axis, or one of a single cell, float32 cannot do better than its own rounding. */
    if (axis->role != ORTHANT_TIME && (value == (float)given || given == (float)value)) return true;
    double cell = fmin(i ? distance(axis, value, values[i - 1]) : NAN,
                       i + 1 < length ? distance(axis, value, values[i + 1]) : NAN);
    return distance(axis, value, given) <= (isnan(cell) ? axis->role == ORTHANT_LONGITUDE ? 1e-4 : 0 : cell / 1000);
}

/* The first position at which the axes differ under a map, or the length. */
static uint64_t first_difference(const ort_merged_axis *axis, uint64_t length, const void *others, ort_axis_map map) {
    uint64_t i = 0;
    while (i < length && same_place(axis, length, i, others, (map.shift + (map.reversed ? length - i : i)) % length))
        i++;
    return i;
}

static bool find_map(const ort_merged_axis *axis, uint64_t length, const void *others, ort_axis_map *map) {
    for (int reversed = 0; reversed < 2; reversed++) {
        for (uint64_t turn = 0; turn < (axis->role == ORTHANT_LONGITUDE ? length : 1); turn++) {
            *map = (ort_axis_map){reversed ? length - 1 - turn : turn, reversed};
            if (first_difference(axis, length, others, *map) == length) return true;
        }
    }
    return !length;
}

static const char *value_text(const ort_merged_axis *axis, const ort_variable_facts *facts, const void *values,
                              uint64_t i, ort_short_text *room) {
    if (axis->is_text) return ort_string_text(((const ort_string *const *)values)[i]);
    double value = ((const double *)values)[i];
    *room = axis->role == ORTHANT_TIME ? ort_format_moment(facts->clock.calendar, value) : ort_format_float(value);
    return room->text;
}

static ort_status match(ort_merge *self, ort_merge_piece *piece, int own, ort_merged_axis *axis, ort_error *err) {
    const ort_dimension *given = &piece->grid->dimensions[own];
    uint64_t length = ort_merged_dimensions(self)[piece->dimensions[own]].length;
    const char *earlier = ort_pieces(self)[axis->piece].name;
    if (given->length != length)
        return ort_fail(err, ORTHANT_BAD_DATA, "axis '%s' has length %" PRIu64 " in '%s', but %" PRIu64 " in '%s'",
                        given->name, length, earlier, given->length, piece->name);
    int coordinate = ort_cf_coordinate(piece->grid, own);
    if (coordinate < 0) return ORTHANT_OK;
    const ort_grid_variable *variable = &piece->grid->variables[coordinate];
    bool is_text = variable->dtype == ORTHANT_DTYPE_STRING;
    if (!axis->values) {
        double *values;
        ORTHANT_TRY(keep_line(self, piece, coordinate, &values, err));
        *axis = (ort_merged_axis){(size_t)(piece - ort_pieces(self)), values, is_text, variable->facts.role};
        return ORTHANT_OK;
    }
    if (is_text != axis->is_text || (variable->facts.role == ORTHANT_TIME) != (axis->role == ORTHANT_TIME))
        return ort_fail(err, ORTHANT_BAD_DATA, "axis '%s' holds values of one kind in '%s' and of another in '%s'",
                        given->name, earlier, piece->name);
    ORTHANT_TRY(read_line(self, piece, coordinate, err));
    const void *others = self->spare[0].bytes;
    if (find_map(axis, length, others, &piece->maps[own])) return ORTHANT_OK;
    uint64_t at = first_difference(axis, length, others, (ort_axis_map){0});
    ort_short_text room[2];
    return ort_fail(err, ORTHANT_BAD_DATA,
                    "axis '%s' differs: at position %" PRIu64 " it is %s in '%s', but %s in '%s'", given->name, at,
                    value_text(axis, &variable->facts, axis->values, at, &room[0]), earlier,
                    value_text(axis, &variable->facts, others, at, &room[1]), piece->name);
}

/* A date that cannot be read is NaN. A dataset may lack some, and then has none. */
static ort_status take_dates(ort_merge *self, ort_merge_piece *piece, int variable, ort_error *err) {
    ORTHANT_TRY(keep_line(self, piece, variable, &piece->dates, err));
    const ort_string *const *texts = (const ort_string *const *)self->spare[0].bytes;
    for (uint64_t i = 0; piece->dates && i < piece->steps; i++) {
        if (ort_date_text_key(ort_string_text(texts[i]), &piece->dates[i])) continue;
        if (piece->is_dataset) piece->dates = NULL;
        else piece->dates[i] = NAN;
    }
    return ORTHANT_OK;
}

static ort_status take_steps(ort_merge *self, ort_merge_piece *piece, int own, ort_error *err) {
    int coordinate = ort_cf_coordinate(piece->grid, own), auxiliary = ort_cf_auxiliary_time(piece->grid, own);
    piece->steps = piece->grid->dimensions[own].length;
    if (coordinate >= 0 && piece->grid->variables[coordinate].dtype != ORTHANT_DTYPE_STRING) {
        piece->stamps_are_times = piece->grid->variables[coordinate].facts.role == ORTHANT_TIME;
        ORTHANT_TRY(keep_line(self, piece, coordinate, &piece->stamps, err));
    }
    if (auxiliary >= 0) ORTHANT_TRY(keep_line(self, piece, auxiliary, &piece->auxiliary, err));
    for (uint64_t i = 0; piece->auxiliary && i < piece->steps; i++)
        if (isnan(piece->auxiliary[i])) piece->auxiliary = NULL;
    int dates = ort_cf_date_texts(piece->grid, own);
    return dates < 0 ? ORTHANT_OK : take_dates(self, piece, dates, err);
}

static ort_status take_dimension(ort_merge *self, ort_merge_piece *piece, int own, ort_error *err) {
    const ort_dimension *given = &(ort_dimension){piece->dimension_names[own], piece->grid->dimensions[own].length};
    size_t count = self->dimensions.size / sizeof *given, number = 0;
    while (number < count && strcmp(ort_merged_dimensions(self)[number].name, given->name) != 0) number++;
    if (number == UINT16_MAX) return ort_fail(err, ORTHANT_BAD_DATA, "the files have over %d dimensions", UINT16_MAX);
    if (number == count) {
        ort_buffer_add(&self->dimensions, given, sizeof *given);
        ort_buffer_add(&self->axes, &(ort_merged_axis){(size_t)(piece - ort_pieces(self))}, sizeof(ort_merged_axis));
        if (self->dimensions.failed || self->axes.failed) return ort_no_memory(err);
        if (self->joined < 0 && own == piece->grid->growing) self->joined = (int)number;
    }
    piece->dimensions[own] = (uint16_t)number;
    if ((int)number == self->joined) return take_steps(self, piece, own, err);
    return match(self, piece, own, (ort_merged_axis *)self->axes.bytes + number, err);
}

ort_status ort_merge_axes(ort_merge *self, ort_merge_piece *piece, ort_error *err) {
    size_t count = piece->grid->dimension_count;
    piece->dimensions = ort_arena_zeroed(&self->arena, count * sizeof *piece->dimensions);
    piece->maps = ort_arena_zeroed(&self->arena, count * sizeof *piece->maps);
    if (!piece->dimensions || !piece->maps) return ort_no_memory(err);
    for (int own = 0; own < (int)count; own++) ORTHANT_TRY(take_dimension(self, piece, own, err));
    return ORTHANT_OK;
}
