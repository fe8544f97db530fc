/* Follows a recipe, as a merge of one variable whose pieces are opened one at a time. */
#include <stdlib.h>

#include "base/sized.h"
#include "formats/in/boxes.h"
#include "formats/in/file_grid.h"
#include "formats/in/merge/pieces.h"
#include "formats/in/recipe.h"
#include "formats/registry.h"
#include "formats/stored_grid.h"

/* Steps that follow one another in one piece. */
typedef struct run {
    uint64_t first, steps;
    size_t piece; /* plus 1; or 0 if they are missing */
    uint32_t own; /* the piece's number for the variable, plus 1 */
    uint64_t index;
    bool is_packed;
    double scale, offset;
} run;

typedef struct recipe_grid {
    ort_grid grid;
    ort_recipe_means means;
    ort_reading reading;
    ort_merge *merge;
    ort_buffer pieces, runs; /* of cursors over their records, and of runs */
    ort_merge_piece open;
    size_t open_number; /* plus 1 */
    bool is_one_file;
    uint64_t masked;
} recipe_grid;

static ort_status unreadable(ort_error *err) { return ort_fail(err, ORTHANT_CORRUPT, "the recipe cannot be read"); }

static double take_double(ort_cursor *in) { return (ort_scalar){.i = (int64_t)ort_cursor_u64(in)}.f; }

static void close_piece(recipe_grid *self) {
    if (self->open.grid) self->open.grid->close(self->open.grid);
    self->open = (ort_merge_piece){0};
    self->open_number = 0;
}

/* This machine's fault, as another may have the file. */
static ort_status differs(const char *name, ort_error *err) {
    return ort_fail(err, ORTHANT_IO, "'%s' is not here as it was at the front end", name);
}

/* A Zarr store has too many files to look at for each box. */
static ort_status check_stamp(const recipe_grid *self, uint64_t stamp, ort_error *err) {
    return !self->is_one_file || ort_file_stamp(self->open.name) == stamp ? ORTHANT_OK : differs(self->open.name, err);
}

static ort_status open_file(recipe_grid *self, uint64_t stamp, ort_error *err) {
    const ort_file_format *format = ort_format_of(self->open.name);
    self->is_one_file = !format || !format->is_folder;
    ORTHANT_TRY(check_stamp(self, stamp, err));
    return ort_grid_of_file(&self->reading, self->open.name, &self->open.grid, err);
}

static ort_status open_piece(recipe_grid *self, size_t number, ort_error *err) {
    close_piece(self);
    ort_merge_piece *piece = &self->open;
    ort_cursor in = ((const ort_cursor *)self->pieces.bytes)[number - 1];
    if (!(piece->name = ort_arena_read_text(&self->merge->arena, &in))) return ort_no_memory(err);
    uint64_t stamp = ort_cursor_u64(&in), outline = ort_cursor_u64(&in);
    if (*piece->name) {
        ORTHANT_TRY(open_file(self, stamp, err));
    } else {
        if (!self->means.dataset) return unreadable(err);
        *piece = (ort_merge_piece){self->means.dataset->store->location, .is_dataset = true};
        self->is_one_file = false;
        ORTHANT_TRY(ort_grid_of_dataset(self->means.dataset, 1, &piece->grid, err));
    }
    if (ort_grid_outline(piece->grid) != outline) return differs(piece->name, err);
    size_t count = piece->grid->dimension_count;
    if (!(piece->maps = ort_arena_zeroed(&self->merge->arena, count * sizeof *piece->maps))) return ort_no_memory(err);
    for (size_t d = 0; d < count; d++) {
        uint64_t map = ort_cursor_varint(&in);
        piece->maps[d] = (ort_axis_map){map / 2, map % 2};
    }
    self->open_number = number;
    return in.failed ? unreadable(err) : ORTHANT_OK;
}

bool ort_variable_suits(const ort_grid_variable *from, unsigned rank, ort_dtype to) {
    return from->facts.rank == rank && (from->dtype == ORTHANT_DTYPE_STRING) == (to == ORTHANT_DTYPE_STRING) &&
           (ort_dtype_read_as(from->dtype) != ORTHANT_FLOAT || ort_dtype_read_as(to) == ORTHANT_FLOAT);
}

/* Whether the open piece has these cells. Positions past its end would wrap around, as longitudes do. */
static bool has_cells(const recipe_grid *self, const run *from, const ort_box *part) {
    const ort_grid *file = self->open.grid;
    if (from->own > file->variable_count) return false;
    const ort_grid_variable *source = &file->variables[from->own - 1], *merged = self->grid.variables;
    bool is_repeated_scalar = !source->facts.rank && merged->facts.rank == 1;
    if (!ort_variable_suits(source, is_repeated_scalar ? 0 : merged->facts.rank, merged->dtype)) return false;
    for (unsigned d = 0; d < source->facts.rank; d++) {
        bool is_joined = (int)d == self->grid.growing;
        uint64_t length = file->dimensions[source->facts.dimensions[d]].length;
        uint64_t start = is_joined ? from->index : part->start[d], size = is_joined ? from->steps : part->size[d];
        if (start >= length || size > length - start) return false;
    }
    return true;
}

static ort_status read_run(recipe_grid *self, run *from, uint64_t skipped, const ort_box *part, const ort_cells *to,
                           ort_error *err) {
    if (self->open_number != from->piece) ORTHANT_TRY(open_piece(self, from->piece, err));
    if (!has_cells(self, from, part)) return unreadable(err);
    self->open.own = &from->own;
    self->open.own_count = 1;
    json_object_clear(self->reading.masked);
    ort_status status = ort_piece_read(self->merge, &self->open, 0, from->index + skipped, part, to, err);
    const char *name = self->open.grid->variables[from->own - 1].name;
    self->masked += (uint64_t)json_integer_value(json_object_get(self->reading.masked, name));
    return status;
}

static int by_step(const void *key, const void *item) {
    const run *own = item;
    uint64_t step = *(const uint64_t *)key;
    return step < own->first ? -1 : step - own->first >= own->steps;
}

static run *run_at(const recipe_grid *self, uint64_t step) {
    return bsearch(&step, self->runs.bytes, self->runs.size / sizeof(run), sizeof(run), by_step);
}

static ort_status read_box(ort_grid *grid, size_t variable, const ort_box *box, void *out, uint8_t *states,
                           ort_error *err) {
    recipe_grid *self = (recipe_grid *)grid;
    unsigned rank = grid->variables[variable].facts.rank;
    ort_cells to = {rank, ort_box_intersect(rank, box, box), grid->variables[variable].dtype, out, states};
    if (ort_dtype_read_as(to.dtype) == ORTHANT_FLOAT) to.states = NULL;
    int axis = grid->growing;
    if (axis < 0) return read_run(self, run_at(self, 0), 0, &to.box, &to, err);
    for (uint64_t step = box->start[axis], end = step + box->size[axis], steps; step < end; step += steps) {
        run *from = run_at(self, step);
        if (!from) return unreadable(err);
        steps = ORTHANT_MIN(end, from->first + from->steps) - step;
        ort_box part = ort_box_slice(rank, to.box, (unsigned)axis, step, steps);
        if (from->piece) ORTHANT_TRY(read_run(self, from, step - from->first, &part, &to, err));
        else ort_cells_set_missing(&to, &part);
    }
    return ORTHANT_OK;
}

static bool packing(ort_grid *grid, size_t variable, const ort_box *box, double *scale, double *offset) {
    (void)variable;
    const run *from = run_at((recipe_grid *)grid, grid->growing < 0 ? 0 : box->start[grid->growing]);
    if (!from || !from->is_packed) return false;
    *scale = from->scale;
    *offset = from->offset;
    return true;
}

static void close_grid(ort_grid *grid) {
    recipe_grid *self = (recipe_grid *)grid;
    close_piece(self);
    ort_merge_close(self->merge);
    *self->means.zarr = self->reading.zarr;
    self->reading.zarr = (ort_python){0};
    ort_reading_finish(&self->reading);
    ort_buffer_free(&self->pieces);
    ort_buffer_free(&self->runs);
    free(self);
}

static ort_status take_runs(recipe_grid *self, ort_cursor in, ort_error *err) {
    for (uint64_t first = 0; in.left && !in.failed;) {
        run next = {first, ort_cursor_varint(&in)};
        if ((next.piece = ort_cursor_varint(&in))) {
            next.own = (uint32_t)ort_cursor_varint(&in) + 1;
            next.index = ort_cursor_varint(&in);
            next.is_packed = ort_cursor_byte(&in);
        }
        if (next.is_packed) next.scale = take_double(&in), next.offset = take_double(&in);
        in.failed |= !next.steps || next.steps > UINT64_MAX - first || next.piece > self->pieces.size / sizeof in ||
                     (next.piece ? !next.own : self->grid.growing < 0);
        ort_buffer_add(&self->runs, &next, sizeof next);
        first += next.steps;
    }
    ORTHANT_TRY(ort_buffer_status(&self->runs, err));
    return in.failed || !self->runs.size ? unreadable(err) : ORTHANT_OK;
}

static ort_status take_variable(recipe_grid *self, ort_cursor in, ort_error *err) {
    ort_merged_variable merged = {{"", "", (ort_dtype)ort_cursor_varint(&in)}};
    ort_variable_facts *facts = &merged.variable.facts;
    facts->rank = (unsigned)ort_cursor_varint(&in);
    uint64_t axis = ort_cursor_varint(&in);
    facts->role = (ort_role)ort_cursor_varint(&in);
    facts->clock.calendar = (ort_calendar)ort_cursor_varint(&in);
    facts->clock.months = (uint32_t)ort_cursor_varint(&in);
    facts->clock.seconds = take_double(&in);
    facts->clock.origin = take_double(&in);
    if (merged.variable.dtype >= ORTHANT_DTYPE_COUNT || facts->rank > ORTHANT_MAX_DIMENSIONS || axis > facts->rank ||
        facts->role > ORTHANT_LONGITUDE || facts->clock.calendar >= ORTHANT_CALENDAR_COUNT)
        return unreadable(err);
    for (unsigned d = 0; d < facts->rank; d++) facts->dimensions[d] = (uint16_t)d;
    self->grid.growing = self->merge->joined = (int)axis - 1;
    ort_buffer_add(&self->merge->variables, &merged, sizeof merged);
    ORTHANT_TRY(ort_buffer_status(&self->merge->variables, err));
    self->grid.variables = &ort_merged_variables(self->merge)->variable;
    return take_runs(self, in, err);
}

static ort_status take_keys(ort_cursor *in, json_t *object, ort_error *err) {
    for (uint64_t left = ort_cursor_varint(in); left-- && !in->failed;) {
        ort_cursor key = ort_cursor_sized(in);
        if (key.at && json_object_setn_new_nocheck(object, (const char *)key.at, key.left, json_true()))
            return ort_no_memory(err);
    }
    return ORTHANT_OK;
}

static ort_status take_recipe(recipe_grid *self, ort_cursor in, size_t variable, ort_error *err) {
    unsigned flags = ort_cursor_byte(&in);
    self->reading.ignore_valid_range = flags & 1;
    self->reading.memory = ort_cursor_varint(&in);
    ORTHANT_TRY(ort_reading_start(&self->reading, NULL, 0, err));
    ORTHANT_TRY(ort_merge_start(&self->reading, ORTHANT_OVERLAP_FAILS, &self->merge, err));
    ORTHANT_TRY(take_keys(&in, self->reading.globs, err));
    if (flags & 2) ORTHANT_TRY(take_keys(&in, self->reading.numeric, err));
    if (flags & 4) ORTHANT_TRY(take_keys(&in, self->reading.in_float64, err));
    for (uint64_t left = ort_cursor_varint(&in); left-- && !in.failed;) {
        ort_cursor piece = ort_cursor_sized(&in);
        ort_buffer_add(&self->pieces, &piece, sizeof piece);
    }
    ORTHANT_TRY(ort_buffer_status(&self->pieces, err));
    while (variable-- && !in.failed) ort_cursor_sized(&in);
    return take_variable(self, ort_cursor_sized(&in), err);
}

/* Whoever wrote the recipe has heard what there is to say of the files. */
static void ignore(void *context, const char *message) { (void)context, (void)message; }

ort_status ort_grid_of_recipe(ort_cursor recipe, size_t variable, ort_recipe_means means, ort_grid **out,
                              ort_error *err) {
    recipe_grid *self = malloc(sizeof *self);
    if (!self) return ort_no_memory(err);
    *self = (recipe_grid){{.variable_count = 1, .read = read_box, .packing = packing, .close = close_grid},
                          means,
                          {.threads = means.threads, .on_message = ignore, .zarr = *means.zarr}};
    ort_status status = take_recipe(self, recipe, variable, err);
    if (status == ORTHANT_OK) *out = &self->grid;
    else close_grid(&self->grid);
    return status;
}

uint64_t ort_recipe_masked(const ort_grid *grid) { return ((const recipe_grid *)grid)->masked; }
