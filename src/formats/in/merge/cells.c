/* A piece's cells as the merged grid has them: on its axes, in its type and by its clock. */
#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "formats/in/boxes.h"
#include "formats/in/merge/pieces.h"

enum { COMPARED_CELLS = 1 << 19 };

typedef struct transfer {
    ort_merge *merge;
    const ort_merge_piece *piece;
    size_t own;
    const ort_grid_variable *source, *merged;
    const ort_cells *to;
} transfer;

bool ort_clocks_equal(const ort_clock *a, const ort_clock *b) {
    return a->months == b->months && a->seconds == b->seconds && a->origin == b->origin;
}

static void reverse(unsigned rank, const ort_box *box, unsigned along, size_t cell_size, uint8_t *cells) {
    size_t run = cell_size, length = box->size[along];
    for (unsigned d = along + 1; d < rank; d++) run *= box->size[d];
    for (uint8_t *line = cells; line < cells + box->cells * cell_size; line += length * run) {
        for (size_t i = 0; i < length / 2; i++) {
            uint8_t *restrict a = line + i * run, *restrict b = line + (length - 1 - i) * run;
            for (size_t byte = 0; byte < run; byte++) {
                uint8_t kept = a[byte];
                a[byte] = b[byte];
                b[byte] = kept;
            }
        }
    }
}

static ort_status read_in_order(const transfer *self, const ort_box *own_box, void *data, uint8_t *states,
                                ort_error *err) {
    const ort_variable_facts *facts = &self->source->facts;
    ORTHANT_TRY(self->piece->grid->read(self->piece->grid, self->own, own_box, data, states, err));
    for (unsigned d = 0; d < facts->rank; d++) {
        if (!self->piece->maps[facts->dimensions[d]].reversed) continue;
        reverse(facts->rank, own_box, d, ort_dtype_size(self->source->dtype), data);
        if (states) reverse(facts->rank, own_box, d, 1, states);
    }
    for (size_t i = 0; self->piece->is_dataset && self->source->dtype == ORTHANT_DTYPE_STRING && i < own_box->cells;
         i++)
        if (!ort_strings_adopt(&self->merge->reading->strings, (const ort_string **)data + i))
            return ort_no_memory(err);
    return ORTHANT_OK;
}

static ort_status convert(const transfer *self, const ort_box *part, ort_values read, ort_error *err) {
    ort_cells wide = {self->to->dimensions, *part, self->to->dtype, (uint8_t *)read.data + 8 * read.count};
    const ort_clock *from = &self->source->facts.clock, *to = &self->merged->facts.clock;
    if (!ort_clocks_equal(from, to) && wide.dtype == ORTHANT_DTYPE_FLOAT64) {
        double *times = wide.data;
        ort_cells_copy(&wide, part, &read, part);
        for (size_t i = 0; i < read.count; i++) times[i] = ort_clock_encode(to, ort_clock_decode(from, times[i]));
        read = (ort_values){wide.dtype, read.count, times};
    }
    bool may_round = (read.dtype == ORTHANT_DTYPE_INT64 || read.dtype == ORTHANT_DTYPE_UINT64) &&
                     wide.dtype == self->merged->dtype && self->merged->facts.role != ORTHANT_TIME;
    if (may_round && !ort_values_convert(&read, wide.dtype, wide.data))
        return ort_fail(err, ORTHANT_BAD_DATA,
                        "'%s': variable '%s' has a value that %s, its type in other files, cannot hold",
                        self->piece->name, self->source->name, ort_dtype_name(wide.dtype));
    ort_cells_copy(self->to, part, &read, part);
    return ORTHANT_OK;
}

static ort_status read_part(const transfer *self, const ort_box *part, const ort_box *own_box, ort_error *err) {
    const ort_cells *to = self->to;
    ort_dtype dtype = self->source->dtype;
    bool has_states = ort_dtype_read_as(dtype) != ORTHANT_FLOAT;
    uint64_t first, span = ort_box_span(to->dimensions, &to->box, part, &first);
    bool as_it_is = dtype == to->dtype && ort_clocks_equal(&self->source->facts.clock, &self->merged->facts.clock);
    if (as_it_is && span == part->cells && has_states == (to->states != NULL))
        return read_in_order(self, own_box, (uint8_t *)to->data + first * ort_dtype_size(dtype),
                             has_states ? to->states + first : NULL, err);
    /* The second half is for a conversion that has to be looked at; otherwise it is never touched. */
    void *data = ort_buffer_reset(&self->merge->cells, 16 * part->cells);
    uint8_t *states = has_states ? ort_buffer_reset(&self->merge->states, part->cells) : NULL;
    if (!data || (has_states && !states)) return ort_no_memory(err);
    ORTHANT_TRY(read_in_order(self, own_box, data, states, err));
    return convert(self, part, (ort_values){dtype, part->cells, data, states}, err);
}

/* Works out the piece's own box from axis `d` on, in two parts wherever it crosses the piece's seam. */
static ort_status map_axes(const transfer *self, unsigned d, const ort_box *part, ort_box own_box, ort_error *err) {
    const ort_variable_facts *facts = &self->source->facts;
    if (d == facts->rank) return read_part(self, part, &own_box, err);
    ort_axis_map map = self->piece->maps[facts->dimensions[d]];
    uint64_t length = self->piece->grid->dimensions[facts->dimensions[d]].length, start = own_box.start[d];
    for (uint64_t done = 0, size; done < part->size[d]; done += size) {
        uint64_t place = (map.shift + (map.reversed ? length - (start + done) : start + done)) % length;
        size = ORTHANT_MIN(part->size[d] - done, map.reversed ? place + 1 : length - place);
        ort_box stretch = ort_box_slice(facts->rank, *part, d, part->start[d] + done, size);
        own_box = ort_box_slice(facts->rank, own_box, d, map.reversed ? place + 1 - size : place, size);
        ORTHANT_TRY(map_axes(self, d + 1, &stretch, own_box, err));
    }
    return ORTHANT_OK;
}

static ort_status repeat_scalar(const transfer *self, const ort_box *part, ort_error *err) {
    for (uint64_t i = 0; i < part->size[0]; i++) {
        ort_box step = ort_box_slice(1, *part, 0, part->start[0] + i, 1);
        ORTHANT_TRY(read_part(self, &step, &(ort_box){.size = {1}, .cells = 1}, err));
    }
    return ORTHANT_OK;
}

ort_status ort_piece_read(ort_merge *self, const ort_merge_piece *piece, size_t variable, uint64_t step,
                          const ort_box *part, const ort_cells *to, ort_error *err) {
    size_t own = (size_t)ort_piece_variable(piece, variable);
    transfer scope = {self, piece, own, &piece->grid->variables[own], &ort_merged_variables(self)[variable].variable,
                      to};
    if (scope.source->facts.rank < scope.merged->facts.rank) return repeat_scalar(&scope, part, err);
    ort_box own_box = *part;
    int axis = ort_joined_axis(self, variable);
    if (axis >= 0) own_box.start[axis] = step;
    return map_axes(&scope, 0, part, own_box, err);
}

/* Coordinates may have been through float32, or be in the other convention. */
static bool same_number(const ort_merged_variable *merged, double a, double b) {
    if (a == b || (isnan(a) && isnan(b))) return true;
    ort_role role = merged->variable.facts.role;
    if (fabs(a - b) <= merged->variable.facts.loss.error) return true;
    if (merged->is_data || role == ORTHANT_TIME) return false;
    return fabs(role == ORTHANT_LONGITUDE ? remainder(a - b, 360) : a - b) <= 0x1p-22 * fmax(fabs(a), fabs(b));
}

/* The size of the offset with which a file unpacks a variable in float32 where the merge has float64, else NaN. The
 * same packed numbers may have been unpacked in float64, as those of a Zarr store are. */
static double float32_offset(const ort_merge *self, size_t variable, const ort_merge_piece *piece) {
    size_t own = (size_t)ort_piece_variable(piece, variable);
    double scale, offset;
    bool narrower = piece->grid->variables[own].dtype == ORTHANT_DTYPE_FLOAT32 &&
                    ort_merged_variables(self)[variable].variable.dtype == ORTHANT_DTYPE_FLOAT64;
    return narrower && piece->grid->packing(piece->grid, own, &(ort_box){0}, &scale, &offset) ? fabs(offset) : NAN;
}

static ort_status agree_on(ort_merge *self, size_t variable, const ort_step_part *const parts[2], const ort_box *box,
                           bool *agree, ort_error *err) {
    const ort_merged_variable *merged = &ort_merged_variables(self)[variable];
    bool is_text = merged->variable.dtype == ORTHANT_DTYPE_STRING;
    for (int side = 0; side < 2; side++) {
        uint8_t *data = ort_buffer_reset(&self->spare[side], box->cells * (sizeof(double) + 1));
        if (!data) return ort_no_memory(err);
        ort_cells to = {merged->variable.facts.rank, *box, is_text ? ORTHANT_DTYPE_STRING : ORTHANT_DTYPE_FLOAT64, data,
                        is_text ? data + box->cells * sizeof(double) : NULL};
        ORTHANT_TRY(
            ort_piece_read(self, &ort_pieces(self)[parts[side]->piece], variable, parts[side]->index, box, &to, err));
    }
    double offset = float32_offset(self, variable, &ort_pieces(self)[parts[1]->piece]);
    const ort_scalar *a = (const ort_scalar *)self->spare[0].bytes, *b = (const ort_scalar *)self->spare[1].bytes;
    for (size_t i = 0; i < box->cells && *agree; i++)
        *agree =
            is_text ? a[i].s == b[i].s
                    : same_number(merged, a[i].f, b[i].f) || fabs(a[i].f - b[i].f) <= 0x1p-22 * (fabs(b[i].f) + offset);
    return ort_check_interrupt(err);
}

ort_status ort_pieces_agree(ort_merge *self, size_t variable, const ort_step_part *a, const ort_step_part *b,
                            bool *agree, ort_error *err) {
    const ort_variable_facts *facts = &ort_merged_variables(self)[variable].variable.facts;
    ort_box whole = {.cells = 1};
    uint64_t shape[ORTHANT_MAX_DIMENSIONS], room = COMPARED_CELLS;
    *agree = true;
    for (unsigned d = facts->rank; d--;) {
        whole.size[d] =
            facts->dimensions[d] == self->joined ? 1 : ort_merged_dimensions(self)[facts->dimensions[d]].length;
        if (!whole.size[d]) return ORTHANT_OK;
        room /= shape[d] = ORTHANT_MIN(whole.size[d], room);
    }
    ort_tiles tiles = ort_tiles_over(facts->rank, shape, &whole);
    for (uint64_t i = 0; i < tiles.range.cells && *agree; i++) {
        ort_box tile = ort_tile(&tiles, i), box = ort_box_intersect(facts->rank, &tile, &whole);
        ORTHANT_TRY(agree_on(self, variable, (const ort_step_part *[]){a, b}, &box, agree, err));
    }
    return ORTHANT_OK;
}
