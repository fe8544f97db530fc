#include "abstracts/coarse/totals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "dataset/variable_reader.h"

enum { NODE_CELLS = 1 << 17, CACHE_BYTES = 4 << 20 };

static uint64_t step_holding(const ort_coarse_axis *axis, uint64_t fine_step) {
    uint64_t low = 0;
    for (uint64_t high = axis->length, middle; high - low > 1;)
        if (ort_coarse_edge(axis, middle = low + (high - low) / 2) <= fine_step) low = middle;
        else high = middle;
    return low;
}

ort_totals *ort_totals_within(ort_scope *scope, const ort_coarse_band *band, size_t variable, const ort_box *fine,
                              ort_budget *budget) {
    ort_totals *self = ort_scope_zeroed(scope, 1, sizeof *self);
    const ort_variable_facts *facts = &(self->column = band->coarsening->columns[variable])->facts;
    for (unsigned d = 0; d < facts->rank; d++) {
        const ort_coarse_axis *axis = self->axes[d] = &band->axes[facts->dimensions[d]];
        uint64_t first = self->coarse.start[d] = step_holding(axis, fine->start[d]);
        self->owners[d] = ort_scope_zeroed(scope, fine->size[d], sizeof(uint64_t));
        for (uint64_t i = 0, step = first; i < fine->size[d]; i++) {
            step += fine->start[d] + i == ort_coarse_edge(axis, step + 1);
            self->owners[d][i] = step - first;
            self->coarse.size[d] = step - first + 1;
        }
    }
    self->fine = ort_box_counted(*fine, facts->rank);
    self->coarse = ort_box_counted(self->coarse, facts->rank);
    size_t cells = self->coarse.cells;
    ort_buffer *memory = ort_scope_buffer(scope);
    memory->budget = budget;
    if (!(self->sums = ort_buffer_reset(memory, cells * ORTHANT_TOTALS_CELL_BYTES + 1)))
        ort_trap_raise(&scope->trap,
                       ort_budget_explain(budget, ort_no_memory(ort_scope_error(scope)), ort_scope_error(scope)));
    self->counts = self->sums + cells;
    self->lows = self->counts + cells;
    self->highs = self->lows + cells;
    for (size_t i = 0; i < cells; i++) {
        self->sums[i] = self->counts[i] = 0;
        self->lows[i] = INFINITY;
        self->highs[i] = -INFINITY;
    }
    for (size_t i = 0; i < ORTHANT_TOTALS_LOCKS; i++) pthread_mutex_init(&self->locks[i], NULL);
    return self;
}

ort_totals *ort_totals_make(ort_scope *scope, const ort_coarse_band *band, size_t variable, ort_budget *budget) {
    const ort_variable_facts *facts = &band->coarsening->columns[variable]->facts;
    ort_box fine = {0};
    for (unsigned d = 0; d < facts->rank; d++) {
        const ort_coarse_axis *axis = &band->axes[facts->dimensions[d]];
        bool grows = facts->dimensions[d] == band->coarsening->grid->growing;
        fine.start[d] = ort_coarse_edge(axis, grows ? band->first : 0);
        fine.size[d] = ort_coarse_edge(axis, grows ? band->end : axis->length) - fine.start[d];
    }
    return ort_totals_within(scope, band, variable, &fine, budget);
}

static void add_across(size_t n, const double *restrict values, double *restrict sums, double *restrict counts,
                       double *restrict lows, double *restrict highs) {
    for (size_t i = 0; i < n; i++) {
        double value = values[i];
        sums[i] += value == value ? value : 0;
        counts[i] += value == value ? 1.0 : 0.0;
        lows[i] = value < lows[i] ? value : lows[i];
        highs[i] = value > highs[i] ? value : highs[i];
    }
}

static void add_row(ort_totals *self, size_t row, uint64_t first, size_t n, const double *values) {
    unsigned last = self->column->facts.rank - 1;
    const uint64_t *owners = self->owners[last] + (first - self->fine.start[last]);
    size_t run = self->axes[last]->edges ? 1 : n;
    pthread_mutex_t *lock = &self->locks[row % ORTHANT_TOTALS_LOCKS];
    pthread_mutex_lock(lock);
    for (size_t i = 0; i < n; i += run) {
        size_t cell = row * self->coarse.size[last] + owners[i];
        add_across(run, values + i, self->sums + cell, self->counts + cell, self->lows + cell, self->highs + cell);
    }
    pthread_mutex_unlock(lock);
}

static void add_box(ort_totals *self, const ort_box *box, const double *values) {
    unsigned last = self->column->facts.rank - 1;
    uint64_t at[ORTHANT_MAX_DIMENSIONS] = {0};
    do {
        size_t row = 0;
        for (unsigned d = 0; d < last; d++)
            row = row * self->coarse.size[d] + self->owners[d][box->start[d] - self->fine.start[d] + at[d]];
        add_row(self, row, box->start[last], box->size[last], values);
        values += box->size[last];
    } while (ort_next_position(at, box->size, last));
}

static uint8_t *added_mark(const ort_totals *self, const ort_box *leaf) {
    const ort_layout *layout = &self->column->layout;
    uint64_t number = 0;
    for (unsigned d = 0; d < layout->dimensions; d++)
        number = number * ort_layout_leaves_along(layout, d) + leaf->start[d] / layout->leaf_shape[d];
    return &self->added[number];
}

ort_status ort_totals_add_leaf(ort_totals *self, const ort_box *leaf, const ort_values *values, ort_error *err) {
    uint8_t *mark = added_mark(self, leaf);
    if (*mark) return ORTHANT_OK;
    double *floats = malloc(leaf->cells * sizeof *floats);
    if (!floats) return ort_no_memory(err);
    ort_cells_copy(&(ort_cells){self->column->facts.rank, *leaf, ORTHANT_DTYPE_FLOAT64, floats}, leaf, values, leaf);
    add_box(self, leaf, floats);
    free(floats);
    *mark = true;
    return ORTHANT_OK;
}

/* Threads take the nodes of one level that meet the band. */
typedef struct reading {
    ort_totals *totals;
    ort_store *store;
    unsigned level;
    ort_buffer *codes;
    atomic_size_t next;
} reading;

static ort_box part_of(const ort_totals *totals, unsigned level, uint64_t code) {
    ort_box node = ort_layout_box(&totals->column->layout, level, code);
    return node.cells ? ort_box_intersect(totals->column->facts.rank, &node, &totals->fine) : node;
}

static void list_nodes(reading *job, unsigned level, uint64_t code) {
    if (!part_of(job->totals, level, code).cells) return;
    if (level == job->level) {
        ort_buffer_add_u64(job->codes, code);
        return;
    }
    list_nodes(job, level - 1, code);
    list_nodes(job, level - 1, code | (uint64_t)1 << (level - 1));
}

static bool has_added_leaf(const ort_totals *totals, unsigned level, uint64_t code) {
    for (uint64_t i = 0; totals->added && i < (uint64_t)1 << level; i++) {
        ort_box leaf = ort_layout_box(&totals->column->layout, 0, code + i);
        if (leaf.cells && *added_mark(totals, &leaf)) return true;
    }
    return false;
}

static ort_status read_node(ort_totals *totals, ort_variable_reader *reader, unsigned level, uint64_t code,
                            ort_buffer *cells, ort_error *err) {
    ort_box part = part_of(totals, level, code);
    if (!part.cells) return ORTHANT_OK;
    if (has_added_leaf(totals, level, code)) {
        for (uint64_t i = 0; level && i < (uint64_t)1 << level; i++)
            ORTHANT_TRY(read_node(totals, reader, 0, code + i, cells, err));
        return ORTHANT_OK;
    }
    double *values = ort_buffer_reset(cells, part.cells * sizeof *values);
    if (!values) return ort_no_memory(err);
    ORTHANT_TRY(ort_variable_read(reader, &part, ORTHANT_DTYPE_FLOAT64, values, NULL, err));
    add_box(totals, &part, values);
    return ort_check_interrupt(err);
}

static ort_status read_nodes(void *context, int thread, ort_error *err) {
    (void)thread;
    reading *job = context;
    ort_variable_reader *reader;
    ort_strings no_strings = {0};
    ort_buffer cells = {0};
    const uint64_t *codes = (const uint64_t *)job->codes->bytes;
    ORTHANT_TRY(ort_variable_reader_open(job->store, job->totals->column, &no_strings, CACHE_BYTES, &reader, err));
    ort_status status = ORTHANT_OK;
    for (size_t i; status == ORTHANT_OK && (i = job->next++) < job->codes->size / sizeof *codes;)
        status = read_node(job->totals, reader, job->level, codes[i], &cells, err);
    ort_variable_reader_close(reader);
    ort_strings_free(&no_strings);
    ort_buffer_free(&cells);
    return status;
}

void ort_totals_read(ort_scope *scope, ort_totals *self, ort_store *store) {
    const ort_layout *layout = &self->column->layout;
    if (!self->fine.cells) return;
    reading job = {self, store, ORTHANT_MIN(ort_layout_levels(layout), (unsigned)ORTHANT_PAGE_LEVELS),
                   ort_scope_buffer(scope), 0};
    while (job.level && ort_layout_box(layout, job.level, 0).cells > NODE_CELLS) job.level--;
    list_nodes(&job, ort_layout_levels(layout), 0);
    ORTHANT_DO(scope, ort_buffer_status(job.codes, ort_scope_error(scope)));
    size_t threads = ORTHANT_MIN((size_t)ort_thread_count(scope->threads), job.codes->size / sizeof(uint64_t));
    ORTHANT_DO(scope, ort_run_threads((int)threads, read_nodes, &job, ort_scope_error(scope)));
}

static uint64_t owner_of(const ort_totals *self, const ort_totals *finer, unsigned d, uint64_t step) {
    return self->owners[d][ort_coarse_edge(finer->axes[d], finer->coarse.start[d] + step) - self->fine.start[d]];
}

typedef struct cell_totals {
    double sum, count, low, high;
} cell_totals;

static cell_totals cell_at(const ort_totals *self, size_t cell) {
    return (cell_totals){self->sums[cell], self->counts[cell], self->lows[cell], self->highs[cell]};
}

static void add_totals(ort_totals *self, size_t cell, cell_totals more) {
    self->sums[cell] += more.sum;
    self->counts[cell] += more.count;
    self->lows[cell] = ORTHANT_MIN(self->lows[cell], more.low);
    self->highs[cell] = ORTHANT_MAX(self->highs[cell], more.high);
}

void ort_totals_merge(ort_totals *self, const ort_totals *finer) {
    unsigned last = self->column->facts.rank - 1;
    uint64_t at[ORTHANT_MAX_DIMENSIONS] = {0};
    for (size_t from = 0; from < finer->coarse.cells; ort_next_position(at, finer->coarse.size, last)) {
        size_t row = 0;
        for (unsigned d = 0; d < last; d++) row = row * self->coarse.size[d] + owner_of(self, finer, d, at[d]);
        for (uint64_t i = 0; i < finer->coarse.size[last]; i++, from++) {
            add_totals(self, row * self->coarse.size[last] + owner_of(self, finer, last, i), cell_at(finer, from));
        }
    }
}

void ort_totals_write(const ort_totals *self, ort_buffer *out) {
    for (unsigned d = 0; d < self->column->facts.rank; d++) {
        ort_buffer_add_varint(out, self->coarse.start[d]);
        ort_buffer_add_varint(out, self->coarse.size[d]);
    }
    for (size_t i = 0; i < self->coarse.cells; i++) {
        cell_totals cell = cell_at(self, i);
        ort_buffer_add(out, &cell, sizeof cell);
    }
}

void ort_totals_add_written(ort_totals *self, ort_cursor *in) {
    unsigned rank = self->column->facts.rank, last = rank - 1;
    ort_box box = {0};
    for (unsigned d = 0; d < rank; d++) {
        box.start[d] = ort_cursor_varint(in);
        box.size[d] = ort_cursor_varint(in);
    }
    box = ort_box_counted(box, rank);
    const uint8_t *cells = ort_cursor_take(in, box.cells * sizeof(cell_totals));
    ort_box part = ort_box_intersect(rank, &box, &self->coarse);
    if (in->failed || !part.cells) return;
    uint64_t at[ORTHANT_MAX_DIMENSIONS] = {0};
    do {
        size_t from = 0, to = 0;
        for (unsigned d = 0; d < rank; d++) {
            from = from * box.size[d] + part.start[d] + at[d] - box.start[d];
            to = to * self->coarse.size[d] + part.start[d] + at[d] - self->coarse.start[d];
        }
        for (uint64_t i = 0; i < part.size[last]; i++) {
            cell_totals cell;
            memcpy(&cell, cells + (from + i) * sizeof cell, sizeof cell);
            add_totals(self, to + i, cell);
        }
    } while (ort_next_position(at, part.size, last));
}
