#include <stdlib.h>

#include "dataset/provenance.h"
#include "formats/in/attributes.h"
#include "formats/in/boxes.h"
#include "formats/in/cf/clock.h"
#include "formats/in/cf/decoding.h"
#include "formats/in/merge/pieces.h"
#include "formats/out/attributes.h"

static const ort_merge_piece *piece_at(const ort_merge *self, size_t variable, const ort_box *box) {
    int axis = ort_joined_axis(self, variable);
    if (axis < 0) return &ort_pieces(self)[ort_merged_variables(self)[variable].holder];
    const ort_step_part *owner = ort_merge_owner(self, variable, self->skipped_steps + box->start[axis]);
    return owner ? &ort_pieces(self)[owner->piece] : NULL;
}

static ort_status read_box(ort_grid *grid, size_t shown, const ort_box *box, void *out, uint8_t *states,
                           ort_error *err) {
    ort_merge *self = (ort_merge *)grid;
    size_t variable = self->shown[shown];
    unsigned rank = grid->variables[shown].facts.rank;
    ort_cells to = {rank, ort_box_intersect(rank, box, box), grid->variables[shown].dtype, out, states};
    if (ort_dtype_read_as(to.dtype) == ORTHANT_FLOAT) to.states = NULL;
    if (!to.box.cells) return ORTHANT_OK;
    int axis = ort_joined_axis(self, variable);
    if (axis < 0) return ort_piece_read(self, piece_at(self, variable, box), variable, 0, &to.box, &to, err);
    for (uint64_t done = 0, run; done < box->size[axis]; done += run) {
        uint64_t step = self->skipped_steps + box->start[axis] + done;
        const ort_step_part *owner = ort_merge_run(self, variable, step, box->size[axis] - done, &run);
        ort_box part = ort_box_slice(rank, to.box, (unsigned)axis, box->start[axis] + done, run);
        if (!owner) ort_cells_set_missing(&to, &part);
        else
            ORTHANT_TRY(ort_piece_read(self, &ort_pieces(self)[owner->piece], variable, owner->index, &part, &to, err));
    }
    return ORTHANT_OK;
}

/* A file packs a whole variable in one way, so the box only chooses the file. */
static bool packing(ort_grid *grid, size_t shown, const ort_box *box, double *scale, double *offset) {
    ort_merge *self = (ort_merge *)grid;
    size_t variable = self->shown[shown];
    const ort_merge_piece *piece = piece_at(self, variable, box);
    return piece && !piece->is_dataset &&
           piece->grid->packing(piece->grid, (size_t)ort_piece_variable(piece, variable), box, scale, offset);
}

static void close_grid(ort_grid *grid) { ort_merge_close((ort_merge *)grid); }

ort_status ort_merge_start(ort_reading *reading, ort_overlap overlap, ort_merge **out, ort_error *err) {
    if (!(*out = malloc(sizeof **out))) return ort_no_memory(err);
    **out = (ort_merge){{.read = read_box, .packing = packing, .close = close_grid}, reading, overlap, .joined = -1};
    return ORTHANT_OK;
}

/* The files' times must mean what the dataset's do. One that the dataset has as a number stays a number. */
static ort_status follow_dataset_times(ort_merge *self, const ort_merge_piece *dataset, ort_error *err) {
    int axis = self->joined < 0 ? -1 : ort_cf_coordinate(dataset->grid, self->joined);
    for (size_t i = 0; i < ort_merged_count(self); i++) {
        const ort_merged_variable *merged = &ort_merged_variables(self)[i];
        const ort_variable_facts *facts = &merged->variable.facts;
        const char *units = ort_attribute_text(merged->attributes, "units");
        ort_clock clock;
        if (facts->role != ORTHANT_TIME) {
            if (ort_units_name_a_time(units) && json_object_set_new(self->reading->numeric, units, json_true()) != 0)
                return ort_no_memory(err);
        } else if ((int)i == axis && *units &&
                   (ort_clock_parse(units, ort_calendar_name(facts->clock.calendar), &clock) ||
                    !ort_clocks_equal(&clock, &facts->clock))) {
            return ort_fail(
                err, ORTHANT_BAD_DATA,
                "the times of '%s' were misread from '%s'; build it again from all the files, with --replace",
                dataset->name, units);
        }
    }
    return ORTHANT_OK;
}

/* Format 1 unpacked everything in float64. A packed number must have one value at the old steps and at the new. */
static ort_status follow_dataset_unpacking(ort_merge *self, ort_error *err) {
    for (size_t i = 0; i < ort_merged_count(self); i++) {
        const ort_merged_variable *merged = &ort_merged_variables(self)[i];
        if (merged->variable.dtype == ORTHANT_DTYPE_FLOAT64 &&
            ort_unpacks_in_float32(merged->variable.facts.file_dtype, merged->attributes) &&
            json_object_set_new(self->reading->in_float64, merged->variable.name, json_true()) != 0)
            return ort_no_memory(err);
    }
    return ORTHANT_OK;
}

ort_status ort_merge_add(ort_merge *self, const char *name, ort_grid *grid, bool is_dataset, ort_error *err) {
    ort_merge_piece *piece = ort_buffer_extend(&self->pieces, sizeof *piece);
    if (!piece) {
        grid->close(grid);
        return ort_no_memory(err);
    }
    *piece = (ort_merge_piece){name, grid, is_dataset};
    ORTHANT_TRY(ort_merge_global_attributes(self, piece, err));
    ORTHANT_TRY(ort_merge_names(self, piece, err));
    ORTHANT_TRY(ort_merge_axes(self, piece, err));
    ORTHANT_TRY(ort_merge_variables(self, piece, err));
    if (!is_dataset) return ORTHANT_OK;
    ORTHANT_TRY(follow_dataset_times(self, piece, err));
    return follow_dataset_unpacking(self, err);
}

static ort_status check_nothing_moves(const ort_merge *self, const ort_merge_piece *dataset, ort_error *err) {
    for (uint64_t step = 0; step < dataset->steps; step++) {
        bool stays = false;
        for (size_t i = self->first_part[step]; i < self->first_part[step + 1]; i++)
            stays |= !self->parts[i].piece && self->parts[i].index == step;
        const ort_merge_piece *early = &ort_pieces(self)[self->parts[self->first_part[step]].piece];
        if (!stays && early == dataset)
            return ort_fail(err, ORTHANT_BAD_DATA, "the steps of '%s' are not in rising order, so none can be appended",
                            dataset->name);
        if (!stays)
            return ort_fail(err, ORTHANT_BAD_DATA,
                            "'%s' has %s = %s, which is before the end of '%s'; an append adds later steps, so build "
                            "again from all the files, with --replace",
                            early->name, ort_merged_dimensions(self)[self->joined].name,
                            ort_merge_step_text(self, step).text, dataset->name);
    }
    return ORTHANT_OK;
}

static ort_status choose_outcome(ort_merge *self, ort_merge_outcome *outcome, ort_error *err) {
    const ort_merge_piece *dataset = ort_pieces(self);
    *outcome = ORTHANT_MERGE_WHOLE;
    if (!dataset->is_dataset) return ORTHANT_OK;
    bool grows = dataset->grid->growing >= 0 && ort_merged_dimensions(self)[self->joined].length > dataset->steps;
    ORTHANT_TRY(check_nothing_moves(self, dataset, err));
    for (size_t i = 0; i < ort_merged_count(self); i++) {
        if (ort_joined_axis(self, i) < 0 || (!grows && ort_piece_variable(dataset, i) < 0)) continue;
        for (uint64_t step = 0; step < dataset->steps && !self->changes_dataset; step++) {
            const ort_step_part *owner = ort_merge_owner(self, i, step);
            self->changes_dataset = owner && owner->piece;
        }
    }
    if (!self->changes_dataset) *outcome = grows ? ORTHANT_MERGE_STEPS : ORTHANT_MERGE_VARIABLES;
    if (*outcome == ORTHANT_MERGE_STEPS)
        ort_merged_dimensions(self)[self->joined].length -= self->skipped_steps = dataset->steps;
    return ORTHANT_OK;
}

static ort_status write_attributes(ort_merge *self, const json_t *attributes, const char **out, ort_error *err) {
    ort_buffer *text = &self->spare[0];
    text->size = 0;
    ort_provenance_write(attributes, text);
    *out = text->failed ? NULL : ort_arena_text(&self->arena, text->bytes, text->size);
    return *out ? ORTHANT_OK : ort_no_memory(err);
}

/* No one file's packing describes values that several have packed in their own ways. */
static void forget_encoding(ort_merged_variable *merged) {
    ort_drop_storage_attributes(merged->attributes);
    merged->variable.facts.file_dtype = merged->variable.dtype;
}

ort_status ort_merge_finish(ort_merge *self, ort_grid **out, ort_merge_outcome *outcome, ort_error *err) {
    ORTHANT_TRY(self->joined >= 0 ? ort_merge_steps(self, err) : ort_merge_check_equal_maps(self, err));
    ORTHANT_TRY(choose_outcome(self, outcome, err));
    size_t count = ort_merged_count(self), shown = 0;
    ort_grid_variable *variables = ort_arena_zeroed(&self->arena, count * sizeof *variables);
    self->shown = ort_arena_zeroed(&self->arena, count * sizeof *self->shown);
    if (!variables || !self->shown) return ort_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        ort_merged_variable *merged = &ort_merged_variables(self)[i];
        if (*outcome == ORTHANT_MERGE_STEPS && !merged->in_a_file) continue;
        if (*outcome == ORTHANT_MERGE_VARIABLES && !merged->first) continue;
        if (merged->mixed) forget_encoding(merged);
        ORTHANT_TRY(write_attributes(self, merged->attributes, &merged->variable.attributes, err));
        variables[shown] = merged->variable;
        self->shown[shown++] = (uint32_t)i;
    }
    self->grid.variables = variables;
    self->grid.variable_count = shown;
    self->grid.dimensions = ort_merged_dimensions(self);
    self->grid.dimension_count = self->dimensions.size / sizeof(ort_dimension);
    self->grid.growing = self->joined;
    *out = &self->grid;
    ort_merge_finish_attributes(self);
    return write_attributes(self, self->attributes, &self->grid.attributes, err);
}

bool ort_merge_is_repeat(const ort_merge *self, size_t file) {
    return ort_pieces(self)[file + ort_pieces(self)->is_dataset].is_repeat;
}

void ort_merge_close(ort_merge *self) {
    if (!self) return;
    for (size_t i = 0; i < ort_piece_count(self); i++) ort_pieces(self)[i].grid->close(ort_pieces(self)[i].grid);
    for (size_t i = 0; i < ort_merged_count(self); i++) json_decref(ort_merged_variables(self)[i].attributes);
    json_decref(self->attributes);
    ort_buffer *buffers[] = {&self->pieces, &self->variables, &self->dimensions, &self->axes,
                             &self->cells,  &self->states,    &self->spare[0],   &self->spare[1]};
    for (size_t i = 0; i < ORTHANT_COUNT(buffers); i++) ort_buffer_free(buffers[i]);
    ort_hashset_free(&self->by_name);
    ort_arena_free(&self->arena);
    free(self);
}
