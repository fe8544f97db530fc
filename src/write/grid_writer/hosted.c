#include "write/grid_writer/hosted.h"

#include <string.h>

#include "base/sized.h"
#include "codec/lossy/lossy.h"
#include "formats/out/assembly.h"
#include "formats/stored_grid.h"
#include "write/grid_writer/losses.h"

/* Of one size, so that a node finds its own at once. */
typedef struct task {
    uint64_t plan;
    ort_band band;
} task;

_Static_assert(sizeof(task) == 5 * sizeof(uint64_t), "it is part of the journal's format");

/* ---- At the front end */

static void write_plan(const ort_variable_writer *writer, const ort_variable_plan *plan, ort_buffer *out) {
    ort_column column = *plan->column;
    column.attributes = "";
    ort_slab_loss loss = ort_loss_of_plan(writer->options, plan);
    ort_column_write(&column, true, out);
    ort_buffer_add_varint(out, (uint64_t)(plan->source - writer->grid->variables));
    ort_buffer_add_byte(out, plan->earlier != NULL);
    ort_buffer_add_varint(out, plan->first_step);
    ort_buffer_add_byte(out, loss.moves);
    ort_buffer_add(out, &loss.inherited, sizeof loss.inherited);
}

static ort_status write_orders(ort_variable_writer *writer, const ort_variable_plan *plans, size_t count,
                               ort_buffer *tasks, ort_buffer *out, ort_error *err) {
    const ort_grid_options *options = writer->options;
    ort_buffer record = {0}, records = {0}, bands = {0};
    ort_status status =
        options->hosting->recipe ? ort_recipe_write(options->hosting->recipe, &record, err) : ORTHANT_OK;
    ort_buffer_add_sized(out, &record);
    ort_buffer_add(out, &options->spread, sizeof options->spread);
    ort_buffer_add_text(out, options->criterion ? options->criterion : "");
    for (size_t i = 0; i < count && status == ORTHANT_OK; i++) {
        record.size = bands.size = 0;
        if (plans[i].column && plans[i].source) {
            write_plan(writer, &plans[i], &record);
            status = ort_variable_list_bands(writer, &plans[i], &bands, err);
        }
        ort_buffer_add_sized(&records, &record);
        for (size_t at = 0; at < bands.size / sizeof(ort_band); at++)
            ort_buffer_add(tasks, &(task){i, ((const ort_band *)bands.bytes)[at]}, sizeof(task));
    }
    ort_buffer_add_sized(out, &records);
    ort_buffer_add_sized(out, tasks);
    ort_buffer_free(&record);
    ort_buffer_free(&records);
    ort_buffer_free(&bands);
    return status == ORTHANT_OK ? ort_buffer_status(out, err) : status;
}

static ort_status take_next(void *context, const ort_variable_plan *plan, ort_slab *slab, ort_error *err) {
    ort_hosted_bands *self = context;
    ORTHANT_TRY(self->job->runner->fetch(self->job, self->taken++, &slab->data, &slab->chunks, err));
    uint64_t masked = ort_cursor_varint(&slab->chunks);
    if (slab->chunks.failed || masked > slab->cells.box.cells)
        return ort_fail(err, ORTHANT_CORRUPT, "a task's results do not fit variable '%s'", plan->column->name);
    if (!masked || !self->hosting->recipe) return ORTHANT_OK;
    return ort_recipe_add_masked(self->hosting->recipe, plan->source->name, masked, err);
}

/* A file is bad only if it is so here too. The failure is then that of a build on one machine, with its culprit. */
static ort_status repeat_failure(ort_variable_writer *writer, const ort_variable_plan *plan, ort_band band,
                                 ort_error *err) {
    ort_buffer unused = {0};
    ort_error own;
    ort_status status = ort_variable_encode_band(writer, plan, ort_loss_of_plan(writer->options, plan), band,
                                                 writer->slab_writer.packs->objects->store, &unused, &own);
    ort_buffer_free(&unused);
    if (status == ORTHANT_OK) return ort_wrap(err, ORTHANT_BAD_DATA, "on a node, though not at the front end");
    *err = own;
    return status;
}

static ort_status run(ort_hosted_bands *self, ort_variable_writer *writer, const ort_variable_plan *plans,
                      const ort_buffer *tasks, const ort_buffer *orders, ort_error *err) {
    const ort_grid_hosting *hosting = self->hosting;
    size_t count = tasks->size / sizeof(task);
    ort_layout each = ort_layout_make(1, &(uint64_t){count}, &(uint64_t){1});
    ort_job_spec spec = {ORTHANT_JOB_GRID,
                         hosting->dataset,
                         "",
                         &hosting->query,
                         ort_cursor_over(orders),
                         &each,
                         true,
                         writer->options->on_progress,
                         writer->options->context};
    ort_status status = hosting->runner->submit(&spec, &self->job, err);
    ort_error own;
    ort_status checked = hosting->recipe ? ort_recipe_check_files(hosting->recipe, &own) : ORTHANT_OK;
    if (checked != ORTHANT_OK && status != ORTHANT_INTERRUPTED) {
        self->are_spoilt = checked != ORTHANT_INTERRUPTED;
        *err = own;
        return checked;
    }
    size_t failed = status == ORTHANT_BAD_DATA ? self->job->first_missing : count;
    if (failed == count) return status;
    const task *own_task = (const task *)tasks->bytes + failed;
    return repeat_failure(writer, &plans[own_task->plan], own_task->band, err);
}

ort_status ort_hosted_run(ort_hosted_bands *self, ort_variable_writer *writer, const ort_variable_plan *plans,
                          size_t count, ort_error *err) {
    self->hosting = writer->options->hosting;
    ort_buffer tasks = {0}, orders = {0};
    ort_status status = write_orders(writer, plans, count, &tasks, &orders, err);
    if (status == ORTHANT_OK && tasks.size) status = run(self, writer, plans, &tasks, &orders, err);
    ort_buffer_free(&tasks);
    ort_buffer_free(&orders);
    writer->take_band = take_next;
    writer->taker = self;
    return status;
}

void ort_hosted_close(ort_hosted_bands *self, bool is_committed) {
    if (self->job) self->job->runner->close(self->job, is_committed || self->are_spoilt);
}

/* ---- On a node */

typedef struct assignment {
    ort_arena arena;
    ort_cursor recipe;
    ort_grid_options options;
    ort_variable_writer writer;
    ort_column column;
    ort_variable_plan plan;
    ort_slab_loss loss;
    size_t source;
    bool has_earlier;
    ort_band band;
} assignment;

static ort_status unreadable(ort_error *err) {
    return ort_fail(err, ORTHANT_CORRUPT, "the job's orders cannot be read");
}

static ort_status lacks(ort_status status, const char *name, ort_error *err) {
    if (status != ORTHANT_INVALID) return status;
    return ort_fail(err, status, "'%s' is an extension that the nodes have not registered; leave out --cluster", name);
}

static double take_double(ort_cursor *in) { return (ort_scalar){.i = (int64_t)ort_cursor_u64(in)}.f; }

static bool is_band_of(const ort_layout *layout, ort_band band) {
    if (band.level > ort_layout_levels(layout) || band.code % ((uint64_t)1 << band.level)) return false;
    ort_box node = ort_layout_box(layout, (unsigned)band.level, band.code);
    return node.cells && band.steps && band.first_step - node.start[layout->growing] < node.size[layout->growing] &&
           band.first_step % layout->leaf_shape[layout->growing] == 0;
}

static ort_status take_plan(assignment *self, ort_cursor in, ort_error *err) {
    if (!ort_column_read(&in, true, &self->arena, &self->column)) return ort_no_memory(err);
    self->source = ort_cursor_varint(&in);
    self->has_earlier = ort_cursor_byte(&in);
    self->plan.first_step = self->loss.first_step = ort_cursor_varint(&in);
    self->loss.moves = (ort_moves)ort_cursor_byte(&in);
    self->loss.inherited = take_double(&in);
    const ort_layout *layout = &self->column.layout;
    if (in.failed || self->loss.moves > ORTHANT_MOVES_OFF_LATTICE || !(self->loss.inherited >= 0) ||
        self->plan.first_step >= layout->extent[layout->growing] || !is_band_of(layout, self->band))
        return unreadable(err);
    const char *transform = self->column.facts.loss.transform;
    return self->loss.moves == ORTHANT_MOVES_ALL ? lacks(ort_transform_check(transform, err), transform, err)
                                                 : ORTHANT_OK;
}

static ort_status take_orders(assignment *self, ort_cursor in, size_t number, ort_error *err) {
    self->recipe = ort_cursor_sized(&in);
    self->writer.slab_writer = (ort_slab_writer){.spread = take_double(&in), .threads = 1};
    const char *criterion = ort_arena_read_text(&self->arena, &in);
    ort_cursor plans = ort_cursor_sized(&in), tasks = ort_cursor_sized(&in);
    if (in.failed || number >= tasks.left / sizeof(task)) return unreadable(err);
    if (!criterion) return ort_no_memory(err);
    if (*criterion)
        ORTHANT_TRY(lacks(ort_slab_writer_choose(&self->writer.slab_writer, NULL, criterion, err), criterion, err));
    task own;
    memcpy(&own, tasks.at + number * sizeof own, sizeof own);
    self->band = own.band;
    while (own.plan-- && !plans.failed) ort_cursor_sized(&plans);
    return take_plan(self, ort_cursor_sized(&plans), err);
}

/* Whether `layout` is the stored one with `more` steps. */
static bool extends(const ort_layout *stored, const ort_layout *layout, uint64_t more) {
    bool same = stored->dimensions == layout->dimensions && stored->growing == layout->growing &&
                stored->split_count == layout->split_count &&
                memcmp(stored->splits, layout->splits, layout->split_count) == 0;
    for (unsigned d = 0; same && d < layout->dimensions; d++)
        same = stored->leaf_shape[d] == layout->leaf_shape[d] &&
               stored->extent[d] == layout->extent[d] - (d == layout->growing ? more : 0);
    return same;
}

/* A recipe checks the shapes of its own files. */
static bool plan_fits(const assignment *self) {
    const ort_variable_plan *plan = &self->plan;
    const ort_layout *layout = &self->column.layout;
    bool fits = ort_variable_suits(plan->source, self->column.facts.rank, self->column.dtype);
    for (unsigned d = 0; fits && !self->recipe.left && d < self->column.facts.rank; d++)
        fits = layout->extent[d] == self->writer.grid->dimensions[plan->source->facts.dimensions[d]].length;
    if (!fits || !self->has_earlier) return fits;
    return plan->earlier && extends(&plan->earlier->layout, layout, layout->extent[layout->growing] - plan->first_step);
}

static ort_status find_cells(assignment *self, ort_recipe_means means, ort_error *err) {
    ort_grid **grid = &self->writer.grid;
    if (!means.dataset && (self->has_earlier || !self->recipe.left)) return unreadable(err);
    if (self->has_earlier) ORTHANT_TRY(ort_dataset_find(means.dataset, self->column.name, &self->plan.earlier, err));
    ORTHANT_TRY(self->recipe.left ? ort_grid_of_recipe(self->recipe, self->source, means, grid, err)
                                  : ort_grid_of_dataset(means.dataset, 1, grid, err));
    /* A lossy copy is rounded without regard to its source's packing, as it is on one machine. */
    if (!self->recipe.left) (*grid)->packing = NULL;
    int variable = self->recipe.left ? 0 : ort_grid_find(*grid, self->column.name);
    if (variable < 0) return unreadable(err);
    self->plan.source = &(*grid)->variables[variable];
    return plan_fits(self) ? ORTHANT_OK : unreadable(err);
}

ort_status ort_hosted_encode(ort_cursor orders, size_t number, ort_recipe_means means, ort_buffer *out,
                             ort_error *err) {
    assignment self = {.writer = {.options = &self.options, .cells_to_read = 1}, .plan = {&self.column}};
    ort_buffer chunks = {0};
    ort_status status = take_orders(&self, orders, number, err);
    if (status == ORTHANT_OK) status = find_cells(&self, means, err);
    if (status == ORTHANT_OK)
        status = ort_variable_encode_band(&self.writer, &self.plan, self.loss, self.band,
                                          means.dataset ? means.dataset->store : NULL, &chunks, err);
    ort_variable_writer_free(&self.writer);
    ort_grid *grid = self.writer.grid;
    ort_buffer_add_varint(out, grid && self.recipe.left ? ort_recipe_masked(grid) : 0);
    ort_buffer_add(out, chunks.bytes, chunks.size);
    if (grid) grid->close(grid);
    ort_buffer_free(&chunks);
    ort_arena_free(&self.arena);
    return status == ORTHANT_OK ? ort_buffer_status(out, err) : status;
}
