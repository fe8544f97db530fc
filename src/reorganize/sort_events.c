#include "reorganize/sort_events.h"

#include <string.h>

#include "dataset/archived.h"
#include "reorganize/sort/keys.h"
#include "reorganize/sort/order.h"
#include "reorganize/sort/runs.h"
#include "views/stored_rows.h"

enum {
    BLOCKS_IN_MEMORY = 128, /* about as many runs are merged at once */
    LARGEST_BLOCK = 4 << 20,
    STEPS_IN_A_BLOCK = 4,
};

typedef struct sorter {
    ort_scope *scope;
    size_t memory, block_bytes;
    ort_rows *keyed;    /* sorted events, whose last column is their key */
    ort_buffer *blocks; /* of ort_event_block: the events in memory */
    size_t held;        /* what those take, with the room to sort them */
    ort_buffer *picks;  /* their order */
    size_t picked;
    ort_sorted_runs *merging; /* if not NULL, the events come from here */
    size_t step;              /* how many to pick at once, as their size changes */
} sorter;

static ort_event_block *blocks_of(const sorter *self) { return (ort_event_block *)self->blocks->bytes; }
static size_t block_count(const sorter *self) { return self->blocks->size / sizeof(ort_event_block); }

static void free_blocks(void *thing) {
    sorter *self = thing;
    for (size_t i = 0; i < block_count(self); i++) ort_event_block_free(&blocks_of(self)[i]);
    self->blocks->size = self->held = 0;
    ort_buffer_free(self->picks);
}

static bool pick_next(sorter *self, ort_rows *rows) {
    if (!rows->filled && rows->batch.rows)
        self->step = 1 + rows->most_bytes * rows->batch.rows / rows->batch.bytes / STEPS_IN_A_BLOCK;
    if (self->merging) return ort_sorted_runs_next(self->merging, self->step, rows);
    size_t count = ORTHANT_MIN(self->step, self->picks->size / sizeof(ort_pick) - self->picked);
    if (count) ort_rows_put_picks(rows, blocks_of(self), (const ort_pick *)self->picks->bytes + self->picked, count);
    self->picked += count;
    return count;
}

static bool fill_run(ort_rows *rows) { return pick_next(rows->source, rows); }

static bool fill_output(ort_rows *rows) {
    sorter *self = rows->source;
    if (pick_next(self, rows)) return true;
    /* What the commit does next may need the memory. */
    free_blocks(self);
    self->picked = 0;
    if (self->merging) ort_sorted_runs_drop(self->merging);
    return false;
}

static ort_rows *rows_like(sorter *self, const ort_rows *model, bool (*fill)(ort_rows *)) {
    ort_rows *rows = ort_rows_make(self->scope, model->name, model->column_count + 1, fill, self);
    for (size_t i = 0; i < model->column_count; i++) ort_rows_add_column(rows, model->columns[i].field);
    if (fill == fill_run) ort_rows_add_column(rows, (ort_field){".key", "", ORTHANT_DTYPE_STRING, 0});
    rows->attributes = model->attributes;
    rows->most_bytes = self->block_bytes;
    ort_rows_describe(rows);
    return rows;
}

static void hold(sorter *self, const ort_batch *batch) {
    ort_trap *trap = &self->scope->trap;
    ort_event_block *block = ort_trap_memory(trap, ort_buffer_extend(self->blocks, sizeof *block));
    *block = (ort_event_block){0};
    ort_buffer_extend(&block->bytes, batch->bytes);
    ort_event_block_pack(batch, &block->bytes);
    ort_trap_memory(
        trap, !block->bytes.failed && ort_event_block_open(block, batch->fields, batch->field_count) ? block : NULL);
    self->held +=
        block->bytes.capacity + batch->field_count * sizeof *block->data + block->rows * ORTHANT_ORDER_BYTES_FOR_A_ROW;
}

static void order(sorter *self) {
    bool sorted = ort_order_events(blocks_of(self), block_count(self), self->keyed->column_count - 1, self->picks);
    ort_trap_memory(&self->scope->trap, sorted ? self : NULL);
    self->picked = 0;
}

static void spill(sorter *self, ort_sorted_runs *runs) {
    order(self);
    ort_sorted_runs_add(runs, self->keyed);
    free_blocks(self);
}

static ort_sorted_runs *new_runs(const sorter *self) {
    return ort_sorted_runs_make(self->scope, self->keyed->batch.fields, self->keyed->column_count);
}

static void take_in(sorter *self, ort_rows *source, ort_sort_keys *keys, ort_sorted_runs *runs) {
    enum { FIELD_OVERHEAD = 64 };
    size_t count = source->column_count;
    ort_field_data *data = ort_scope_zeroed(self->scope, count + 1, sizeof *data);
    for (const ort_batch *batch; (batch = ort_rows_next(source));) {
        memcpy(data, batch->data, count * sizeof *data);
        data[count] = ort_sort_keys_of(keys, source->given - batch->rows, batch->rows);
        size_t bytes = batch->bytes + (batch->rows + 1) * sizeof(int64_t) + (count + 1) * FIELD_OVERHEAD +
                       (size_t)((const int64_t *)data[count].values)[batch->rows];
        if (self->held && self->held + bytes > self->memory) spill(self, runs);
        hold(self, &(ort_batch){count + 1, self->keyed->batch.fields, data, batch->rows, bytes});
    }
}

/* Merges runs into longer ones, until all that are left can be merged at once. */
static void start_last_merge(sorter *self, ort_sorted_runs *runs) {
    for (size_t end;
         (end = ort_sorted_runs_merge(self->merging = runs, 0, self->memory)) < ort_sorted_runs_count(runs);) {
        ort_sorted_runs *longer = new_runs(self);
        ort_sorted_runs_add(longer, self->keyed);
        while (end < ort_sorted_runs_count(runs)) {
            end = ort_sorted_runs_merge(runs, end, self->memory);
            ort_sorted_runs_add(longer, self->keyed);
        }
        ort_sorted_runs_drop(runs);
        runs = longer;
    }
}

ort_rows *ort_rows_sorted(ort_scope *scope, ort_dataset *dataset, const char *script, const ort_query_options *options,
                          uint64_t memory) {
    enum { FIRST_STEP = 16 };
    sorter *self = ort_scope_zeroed(scope, 1, sizeof *self);
    *self = (sorter){scope,
                     memory / 5 * 2,
                     ORTHANT_MIN(memory / 5 * 2 / BLOCKS_IN_MEMORY, (size_t)LARGEST_BLOCK) + 1,
                     .blocks = ort_scope_buffer(scope),
                     .picks = ort_scope_buffer(scope),
                     .step = FIRST_STEP};
    ort_scope_defer(scope, free_blocks, self);
    ort_sort_keys *keys = ort_sort_keys_open(scope, dataset, script, options);
    ort_event_choice all = ort_choose_all_events(scope, dataset, true, NULL);
    for (size_t i = 0; i < all.column_count; i++)
        ORTHANT_DO(scope, ort_dataset_request_recall(dataset, all.columns[i], NULL, ort_scope_error(scope)));
    ort_rows *source = ort_rows_of_events(scope, &all);
    source->most_bytes = self->block_bytes;
    source->share_of_progress = 0.5;
    self->keyed = rows_like(self, source, fill_run);
    ort_sorted_runs *runs = new_runs(self);
    take_in(self, source, keys, runs);
    if (ort_sorted_runs_count(runs)) {
        spill(self, runs);
        start_last_merge(self, runs);
    } else {
        order(self);
    }
    return rows_like(self, source, fill_output);
}
