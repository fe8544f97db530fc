#include "formats/stored_grid.h"

#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "dataset/archived.h"
#include "dataset/deferred.h"
#include "dataset/provenance.h"
#include "dataset/variable_reader.h"
#include "formats/identifiers.h"
#include "formats/in/attributes.h"

enum { CACHE_BYTES = 32 << 20, CELLS_FOR_A_THREAD = 1 << 18 };

typedef struct stored_grid {
    ort_grid grid;
    ort_dataset *dataset;
    ort_arena arena;
    ort_strings pool;
    const ort_column **columns;
    ort_hashset by_name;
    int threads;
    const ort_column *current;     /* the variable that `readers` are for */
    ort_variable_reader **readers; /* one for each thread, opened when first needed */
    const ort_column *hinted;      /* the variable that `hints` are for */
    ort_cell_hints hints;
} stored_grid;

/* A box, cut between leaves along one dimension into a share for each thread. */
typedef struct shared_read {
    stored_grid *self;
    ort_cells into;
    unsigned along;
    uint64_t first_leaf, leaves, shares;
} shared_read;

static void close_readers(stored_grid *self) {
    for (int i = 0; self->readers && i < self->threads; i++) {
        ort_variable_reader_close(self->readers[i]);
        self->readers[i] = NULL;
    }
}

static ort_status read_share(void *context, int thread, ort_error *err) {
    const shared_read *job = context;
    stored_grid *self = job->self;
    if (!self->readers[thread])
        ORTHANT_TRY(ort_variable_reader_open(self->dataset->store, self->current, &self->pool,
                                             CACHE_BYTES / (size_t)self->threads, &self->readers[thread], err));
    uint64_t step = self->current->layout.leaf_shape[job->along], share = (uint64_t)thread;
    uint64_t first = job->leaves * share / job->shares, end = job->leaves * (share + 1) / job->shares;
    ort_box band = job->into.box;
    band.start[job->along] = (job->first_leaf + first) * step;
    band.size[job->along] = (end - first) * step;
    ort_box part = ort_box_intersect(job->into.dimensions, &band, &job->into.box);
    return ort_variable_read_part(self->readers[thread], &job->into, &part, err);
}

static ort_status read_box(ort_grid *grid, size_t variable, const ort_box *box, void *out, uint8_t *states,
                           ort_error *err) {
    stored_grid *self = (stored_grid *)grid;
    const ort_column *column = self->columns[variable];
    const ort_layout *layout = &column->layout;
    if (ort_is_wide(column))
        return ort_fail(
            err, ORTHANT_BAD_DATA,
            "variable '%s' has values below 0 and from 2^63 up, which no type holds together; leave it out with --columns",
            column->name);
    if (self->current != column) close_readers(self);
    self->current = column;
    shared_read job = {self,
                       {layout->dimensions, column->facts.rank ? *box : ort_layout_whole(layout),
                        grid->variables[variable].dtype, out, states}};
    uint64_t cells = 1;
    for (unsigned d = 0; d < layout->dimensions; d++) {
        uint64_t start = job.into.box.start[d], size = job.into.box.size[d];
        if (!size) return ORTHANT_OK;
        cells *= size;
        uint64_t first = start / layout->leaf_shape[d], leaves = (start + size - 1) / layout->leaf_shape[d] + 1 - first;
        if (leaves <= job.leaves) continue;
        job.along = d;
        job.first_leaf = first;
        job.leaves = leaves;
    }
    job.shares = ORTHANT_MIN(ORTHANT_MIN(job.leaves, (uint64_t)self->threads), cells / CELLS_FOR_A_THREAD + 1);
    if (column->dtype == ORTHANT_DTYPE_STRING) job.shares = 1; /* there is one pool */
    return job.shares == 1 ? read_share(&job, 0, err) : ort_run_threads((int)job.shares, read_share, &job, err);
}

ort_status ort_stored_grid_request_recall(ort_grid *grid, size_t variable, const ort_box *box, ort_error *err) {
    const stored_grid *self = (stored_grid *)grid;
    const ort_column *column = self->columns[variable];
    return ort_dataset_request_recall(self->dataset, column, column->facts.rank ? box : NULL, err);
}

static bool packing(ort_grid *grid, size_t variable, const ort_box *box, double *scale, double *offset) {
    (void)box;
    stored_grid *self = (stored_grid *)grid;
    if (self->hinted != self->columns[variable]) {
        json_t *attributes = json_loads(grid->variables[variable].attributes, JSON_ALLOW_NUL, NULL);
        ort_attribute_number factor = {.value = 1}, added = {.value = 0};
        bool scaled = ort_attribute_number_at(json_object_get(attributes, "scale_factor"), 0, &factor);
        bool shifted = ort_attribute_number_at(json_object_get(attributes, "add_offset"), 0, &added);
        self->hints = (ort_cell_hints){0, scaled || shifted, (double)factor.value, (double)added.value};
        self->hinted = self->columns[variable];
        json_decref(attributes);
    }
    *scale = self->hints.scale;
    *offset = self->hints.offset;
    return self->hints.packed;
}

static void close_grid(ort_grid *grid) {
    stored_grid *self = (stored_grid *)grid;
    close_readers(self);
    ort_strings_free(&self->pool);
    ort_hashset_free(&self->by_name);
    ort_arena_free(&self->arena);
    free(self);
}

static int by_position(const void *a, const void *b) {
    const ort_column *first = *(const ort_column *const *)a, *second = *(const ort_column *const *)b;
    if (first->facts.position == second->facts.position) return strcmp(first->name, second->name);
    return first->facts.position < second->facts.position ? -1 : 1;
}

static ort_status load_attributes(stored_grid *self, ort_error *err) {
    json_t *provenance;
    ORTHANT_TRY(ort_provenance_load_brief(self->dataset, &provenance, err));
    const json_t *attributes = json_object_get(provenance, "attributes");
    ort_buffer text = {0};
    if (json_is_object(attributes)) ort_provenance_write(attributes, &text);
    else ort_buffer_print(&text, "{}");
    if (!text.failed) self->grid.attributes = ort_arena_text(&self->arena, text.bytes, text.size);
    ort_buffer_free(&text);
    json_decref(provenance);
    return self->grid.attributes ? ORTHANT_OK : ort_no_memory(err);
}

static ort_status describe(stored_grid *self, const ort_column *const *chosen, size_t count, ort_error *err) {
    ort_grid_variable *variables = ort_arena_zeroed(&self->arena, count * sizeof *variables);
    self->columns = ort_arena_zeroed(&self->arena, count * sizeof *self->columns);
    self->readers = ort_arena_zeroed(&self->arena, (size_t)self->threads * sizeof *self->readers);
    if (!variables || !self->columns || !self->readers) return ort_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (chosen) self->columns[i] = chosen[i];
        else ORTHANT_TRY(ort_dataset_column(self->dataset, i, &self->columns[i], err));
    }
    ORTHANT_TRY(ort_dataset_complete(self->dataset, self->columns, count, err));
    qsort(self->columns, count, sizeof *self->columns, by_position);
    for (size_t i = 0; i < count; i++) {
        const ort_column *column = self->columns[i];
        variables[i] = (ort_grid_variable){column->name, *column->attributes ? column->attributes : "{}",
                                           ort_output_dtype(column), column->facts};
        if (!ort_hashset_add(&self->by_name, ort_hash_bytes(column->name, strlen(column->name)), i + 1))
            return ort_no_memory(err);
    }
    self->grid.variables = variables;
    self->grid.variable_count = count;
    self->grid.by_name = &self->by_name;
    return load_attributes(self, err);
}

ort_status ort_grid_of_dataset(ort_dataset *dataset, int threads, ort_grid **out, ort_error *err) {
    return ort_grid_of_variables(dataset, NULL, dataset->column_count, threads, out, err);
}

ort_status ort_grid_of_variables(ort_dataset *dataset, const ort_column *const *variables, size_t count, int threads,
                                 ort_grid **out, ort_error *err) {
    if (!dataset->is_grid)
        return ort_fail(err, ORTHANT_INVALID, "'%s' holds events, not a grid", dataset->store->location);
    stored_grid *self = calloc(1, sizeof *self);
    if (!self) return ort_no_memory(err);
    self->grid = (ort_grid){.dimensions = dataset->dimensions,
                            .dimension_count = dataset->dimension_count,
                            .growing = dataset->growing,
                            .read = read_box,
                            .packing = packing,
                            .close = close_grid};
    self->dataset = dataset;
    self->threads = ort_thread_count(threads);
    ort_status status = describe(self, variables, count, err);
    if (status == ORTHANT_OK) *out = &self->grid;
    else close_grid(&self->grid);
    return status;
}
