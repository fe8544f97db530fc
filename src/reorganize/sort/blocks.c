#include "reorganize/sort/blocks.h"

#include <stdlib.h>
#include <string.h>

#include "base/threads.h"

enum { HAS_VALIDITY = 1, HAS_ABSENT = 2, WORD = 8, PICKS_AT_ONCE = 1024, VALUES_FOR_A_THREAD = 1 << 16 };

/* The arrays of a field have one order, whether they are being packed or found again. */
typedef struct passage {
    ort_buffer *out; /* NULL to find them */
    const uint8_t *at;
} passage;

static const void *pass(passage *self, const void *array, size_t size) {
    size_t padding = -size % WORD;
    if (!self->out) return (self->at += size + padding) - size - padding;
    ort_buffer_add(self->out, array, size);
    ort_buffer_fill(self->out, 0, padding);
    return array;
}

static void pass_field(passage *self, const ort_field *field, size_t rows, ort_field_data *data) {
    uint64_t own = (data->validity ? HAS_VALIDITY : 0) | (data->absent ? HAS_ABSENT : 0);
    uint64_t flags = *(const uint64_t *)pass(self, &own, sizeof own);
    size_t count = rows;
    if (flags & HAS_ABSENT) data->absent = pass(self, data->absent, rows);
    for (unsigned level = 0; level < field->depth; level++) {
        data->offsets[level] = pass(self, data->offsets[level], (count + 1) * sizeof(int64_t));
        count = (size_t)data->offsets[level][count];
    }
    if (flags & HAS_VALIDITY) data->validity = pass(self, data->validity, (count + 7) / 8);
    if (field->dtype == ORTHANT_DTYPE_STRING) {
        data->values = pass(self, data->values, (count + 1) * sizeof(int64_t));
        data->text = pass(self, data->text, (size_t)((const int64_t *)data->values)[count]);
    } else {
        data->values =
            pass(self, data->values,
                 field->dtype == ORTHANT_DTYPE_BOOL ? (count + 7) / 8 : count * ort_dtype_size(field->dtype));
    }
}

void ort_event_block_pack(const ort_batch *batch, ort_buffer *out) {
    out->size = 0;
    ort_buffer_add_u64(out, batch->rows);
    for (size_t i = 0; i < batch->field_count; i++) {
        ort_field_data data = batch->data[i];
        pass_field(&(passage){out}, &batch->fields[i], batch->rows, &data);
    }
}

bool ort_event_block_open(ort_event_block *block, const ort_field *fields, size_t field_count) {
    if (!block->data && !(block->data = malloc(field_count * sizeof *block->data))) return false;
    passage inside = {NULL, block->bytes.bytes};
    block->rows = *(const uint64_t *)pass(&inside, NULL, sizeof(uint64_t));
    memset(block->data, 0, field_count * sizeof *block->data);
    for (size_t i = 0; i < field_count; i++) pass_field(&inside, &fields[i], block->rows, &block->data[i]);
    return true;
}

void ort_event_block_free(ort_event_block *block) {
    ort_buffer_free(&block->bytes);
    free(block->data);
    *block = (ort_event_block){0};
}

/* What one pick has at some level of a column's lists. */
typedef struct span {
    const ort_field_data *data;
    size_t first, count;
} span;

typedef struct spans {
    span items[PICKS_AT_ONCE];
    size_t count, total;
} spans;

/* The picks lie all over memory, and lists of unforeseeable lengths keep the processor from looking ahead by itself. */
static const span *ahead_of(const spans *self, const span *item) {
    enum { AHEAD = 16 };
    return self->items + self->count - item > AHEAD ? item + AHEAD : item;
}

static const int64_t *offsets_of(const span *item, int level) {
    return (level < 0 ? (const int64_t *)item->data->values : item->data->offsets[level]) + item->first;
}

/* Moves the spans on to their children: those at `level`, or with none, the bytes of their strings. */
static void put_offsets(spans *self, int level, ort_buffer *out) {
    int64_t *to = ort_buffer_extend(out, self->total * sizeof *to);
    if (!to) self->count = 0;
    self->total = 0;
    for (span *item = self->items; to && item < self->items + self->count; item++) {
        const int64_t *from = offsets_of(item, level);
        __builtin_prefetch(offsets_of(ahead_of(self, item), level));
        for (size_t i = 0; i < item->count; i++, to++) *to = to[-1] + from[i + 1] - from[i];
        *item = (span){item->data, (size_t)from[0], (size_t)(from[item->count] - from[0])};
        self->total += item->count;
    }
}

static inline __attribute__((always_inline)) void copy_words(const spans *self, size_t size, uint8_t *to) {
    for (const span *item = self->items; item < self->items + self->count; item++) {
        const span *later = ahead_of(self, item);
        const uint8_t *from = (const uint8_t *)item->data->values + item->first * size;
        __builtin_prefetch((const uint8_t *)later->data->values + later->first * size);
        for (const uint8_t *end = from + item->count * size; from < end; from += size, to += size)
            memcpy(to, from, size);
    }
}

static bool bit_at(const uint8_t *bits, size_t i) { return bits[i / 8] >> i % 8 & 1; }

static void put_numbers(const spans *self, ort_dtype dtype, ort_buffer *out) {
    size_t size = ort_dtype_size(dtype);
    uint8_t *to = ort_buffer_extend(out, self->total * size);
    if (!to) return;
    if (dtype == ORTHANT_DTYPE_BOOL) {
        for (const span *item = self->items; item < self->items + self->count; item++)
            for (size_t i = 0; i < item->count; i++) *to++ = bit_at(item->data->values, item->first + i);
    } else if (size == 8) copy_words(self, 8, to);
    else if (size == 4) copy_words(self, 4, to);
    else copy_words(self, size, to);
}

static void put_nulls(const spans *self, ort_rows_column *column) {
    for (const span *item = self->items; item < self->items + self->count; column->count += item++->count)
        for (size_t i = 0; item->data->validity && i < item->count; i++)
            if (!bit_at(item->data->validity, item->first + i)) ort_rows_mark_null(column, column->count + i);
}

static void put_spans(spans *self, ort_rows_column *column) {
    for (unsigned level = 0; level < column->field.depth; level++)
        put_offsets(self, (int)level, &column->offsets[level]);
    put_nulls(self, column);
    if (column->field.dtype != ORTHANT_DTYPE_STRING) return put_numbers(self, column->field.dtype, &column->values);
    put_offsets(self, -1, &column->values);
    char *to = ort_buffer_extend(&column->text, self->total);
    for (const span *item = self->items; to && item < self->items + self->count; to += item++->count)
        memcpy(to, item->data->text + item->first, item->count);
}

typedef struct picking {
    ort_rows *rows;
    const ort_event_block *blocks;
    const ort_pick *picks;
    size_t count;
    atomic_size_t next_column;
} picking;

static ort_status put_columns(void *context, int thread, ort_error *err) {
    (void)thread, (void)err;
    picking *job = context;
    spans some;
    for (size_t number; (number = job->next_column++) < job->rows->column_count;) {
        ort_rows_column *column = &job->rows->columns[number];
        for (size_t done = 0; done < job->count; done += PICKS_AT_ONCE) {
            some.count = some.total = ORTHANT_MIN(job->count - done, (size_t)PICKS_AT_ONCE);
            for (size_t i = 0; i < some.count; i++) {
                ort_pick pick = job->picks[done + i];
                const ort_field_data *data = &job->blocks[pick.block].data[number];
                some.items[i] = (span){data, pick.row, 1};
                if (data->absent && data->absent[pick.row]) ort_rows_mark_absent(column, job->rows->filled + done + i);
            }
            put_spans(&some, column);
        }
    }
    return ORTHANT_OK;
}

void ort_rows_put_picks(ort_rows *rows, const ort_event_block *blocks, const ort_pick *picks, size_t count) {
    picking job = {rows, blocks, picks, count, 0};
    ort_error *err = ort_scope_error(rows->scope);
    size_t threads =
        ORTHANT_MIN((size_t)ort_thread_count(rows->scope->threads), count * rows->column_count / VALUES_FOR_A_THREAD);
    ORTHANT_DO(rows->scope,
               threads > 1 ? ort_run_threads((int)threads, put_columns, &job, err) : put_columns(&job, 0, err));
    rows->filled += count;
}
