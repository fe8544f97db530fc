#include "views/stored_rows.h"

#include <inttypes.h>
#include <string.h>

#include "base/caller.h"
#include "base/threads.h"
#include "dataset/deferred.h"
#include "dataset/provenance.h"
#include "formats/identifiers.h"
#include "tree/page_cache.h"

enum { VALUES_FOR_A_THREAD = 1 << 16 };

/* One column in one leaf. Each thread has one. */
typedef struct decoder {
    ort_codec codec;
    ort_strings strings;
    ort_buffer bytes, converted, offsets[ORTHANT_MAX_LIST_DEPTH];
    ort_chunk chunks[ORTHANT_MAX_LIST_DEPTH + 1];
} decoder;

typedef struct run {
    size_t first, count;
} run;

typedef struct event_reader {
    ort_event_choice choice;
    ort_rows *rows;
    ort_page_cache **pages; /* for each stream of each column */
    decoder *decoders;
    int threads;
    uint64_t leaf;
    size_t leaf_rows;
    ort_buffer *runs; /* of the leaf's rows that are wanted */
    atomic_size_t next_column;
} event_reader;

static void release(void *thing) {
    event_reader *self = thing;
    for (size_t i = 0; i < self->choice.column_count && self->pages[i]; i++)
        for (unsigned level = 0; level <= self->choice.columns[i]->depth; level++)
            ort_page_cache_free(&self->pages[i][level]);
    for (decoder *own = self->decoders; own < self->decoders + self->threads; own++) {
        ort_codec_free(&own->codec);
        ort_strings_free(&own->strings);
        ort_buffer_free(&own->bytes);
        ort_buffer_free(&own->converted);
        for (size_t i = 0; i < ORTHANT_COUNT(own->offsets); i++) ort_buffer_free(&own->offsets[i]);
        for (size_t i = 0; i < ORTHANT_COUNT(own->chunks); i++) ort_chunk_free(&own->chunks[i]);
    }
}

/* False if they are no lengths. */
static bool add_up(const ort_values *lengths, int64_t *offsets) {
    bool sound = lengths->dtype == ORTHANT_DTYPE_INT32;
    offsets[0] = 0;
    for (size_t i = 0; sound && i < lengths->count; i++) {
        offsets[i + 1] = offsets[i] + ((const int32_t *)lengths->data)[i];
        sound = offsets[i + 1] >= offsets[i];
    }
    return sound;
}

/* A chunk keeps the type that its own file had, or a narrower one. */
static ort_status convert(const ort_values *chunk, ort_dtype dtype, ort_buffer *room, ort_values *out, ort_error *err) {
    *out = *chunk;
    if (chunk->dtype == dtype) return ORTHANT_OK;
    void *data = ort_buffer_reset(room, chunk->count * ort_dtype_size(dtype));
    if (!data) return ort_no_memory(err);
    *out = (ort_values){dtype, chunk->count, data, chunk->states};
    bool is_int = ort_dtype_read_as(chunk->dtype) == ORTHANT_INT;
    if (is_int && dtype == ORTHANT_DTYPE_STRING) memset(data, 0, room->size); /* only nulls */
    else if (!is_int && (chunk->dtype != ORTHANT_DTYPE_FLOAT32 || dtype != ORTHANT_DTYPE_FLOAT64))
        return ORTHANT_CORRUPT;
    else if (!ort_values_convert(chunk, dtype, data))
        return ort_fail(err, ORTHANT_BAD_DATA, "%s; leave it out with --columns",
                        ort_dtype_read_as(dtype) == ORTHANT_FLOAT
                            ? "it has floats, and integers that a float would round"
                            : "it has values below 0 and from 2^63 up, which only .parquet and .csv can hold together");
    return ORTHANT_OK;
}

static ort_status spell(const ort_values *chunk, decoder *own, ort_values *out, ort_error *err) {
    ort_scalar *values = ort_buffer_reset(&own->converted, chunk->count * sizeof *values);
    if (!values) return ort_no_memory(err);
    if (ort_dtype_read_as(chunk->dtype) != ORTHANT_INT) return ORTHANT_CORRUPT;
    (void)ort_values_convert(chunk, ORTHANT_DTYPE_INT64, values); /* a uint64 keeps its bits */
    for (size_t i = 0; i < chunk->count; i++) {
        char digits[sizeof "-9223372036854775808"];
        int size = chunk->dtype == ORTHANT_DTYPE_UINT64
                       ? snprintf(digits, sizeof digits, "%" PRIu64, (uint64_t)values[i].i)
                       : snprintf(digits, sizeof digits, "%" PRId64, values[i].i);
        if (!ort_strings_intern(&own->strings, digits, (size_t)size, &values[i].s)) return ort_no_memory(err);
    }
    *out = (ort_values){ORTHANT_DTYPE_STRING, chunk->count, values, chunk->states};
    return ORTHANT_OK;
}

/* Leaves `items` as it is where the leaf has no chunk of the column. */
static ort_status decode(event_reader *self, size_t number, decoder *own, const int64_t **offsets, ort_values *items,
                         ort_error *err) {
    const ort_column *column = self->choice.columns[number];
    ort_store *store = self->choice.dataset->store;
    size_t count = self->leaf_rows;
    ort_strings_clear(&own->strings);
    for (unsigned level = 0;; level++) {
        ort_entry entry;
        ORTHANT_TRY(ort_page_cache_find(&self->pages[number][level], 0, self->leaf, &entry, err));
        if (!entry.ref.size) return ORTHANT_OK;
        ORTHANT_TRY(ort_ref_load(store, &entry.ref, &own->bytes, err));
        ORTHANT_TRY(ort_decode_stored(&own->codec, store, &entry.ref, own->bytes.bytes, count, &own->strings,
                                      &own->chunks[level], err));
        const ort_values *values = &own->chunks[level].values;
        ort_status status = ORTHANT_OK;
        if (level == column->depth) {
            const ort_rows_column *target = &self->rows->columns[number];
            status = target->is_wide && target->field.dtype == ORTHANT_DTYPE_STRING
                         ? spell(values, own, items, err)
                         : convert(values, target->field.dtype, &own->converted, items, err);
        } else {
            int64_t *sums = ort_buffer_reset(&own->offsets[level], (count + 1) * sizeof *sums);
            if (!sums) return ort_no_memory(err);
            if (add_up(values, sums)) offsets[level] = sums, count = (size_t)sums[count];
            else status = ORTHANT_CORRUPT;
        }
        if (status == ORTHANT_CORRUPT)
            return ort_ref_damaged(store, &entry.ref, "the chunk does not fit its column", err);
        if (status != ORTHANT_OK || level == column->depth) return status;
    }
}

static ort_status put_column(event_reader *self, size_t number, decoder *own, ort_error *err) {
    const int64_t *offsets[ORTHANT_MAX_LIST_DEPTH];
    ort_values items = {.dtype = ORTHANT_DTYPE_COUNT};
    ORTHANT_TRY(decode(self, number, own, offsets, &items, err));
    ort_rows_column *column = &self->rows->columns[number];
    bool lacking = items.dtype == ORTHANT_DTYPE_COUNT;
    const uint8_t *states = lacking ? NULL : own->chunks[0].values.states;
    size_t row = self->rows->filled;
    const run *runs = (const run *)self->runs->bytes;
    for (const run *taken = runs; taken < runs + self->runs->size / sizeof *runs; row += taken++->count) {
        if (!lacking) ort_rows_put_nested(column, offsets, &items, taken->first, taken->count);
        for (size_t i = 0; (lacking || states) && i < taken->count; i++) {
            if (lacking) ort_rows_put_missing(column);
            if (lacking || states[taken->first + i] == ORTHANT_ABSENT) ort_rows_mark_absent(column, row + i);
        }
    }
    return ORTHANT_OK;
}

static ort_status put_columns(void *context, int thread, ort_error *err) {
    event_reader *self = context;
    for (size_t i; (i = self->next_column++) < self->choice.column_count;) {
        ort_status status = put_column(self, i, &self->decoders[thread], err);
        if (status != ORTHANT_OK) return ort_wrap(err, status, "column '%s'", self->choice.columns[i]->name);
    }
    return ORTHANT_OK;
}

/* Gives how many rows are wanted. */
static size_t choose_rows(event_reader *self, uint64_t first_row) {
    ort_computed *condition = self->choice.condition;
    size_t wanted = 0;
    self->runs->size = 0;
    if (condition) ort_computed_cover(condition, first_row, self->leaf_rows);
    for (size_t first = 0, end; first < self->leaf_rows; first = end + 1) {
        for (end = condition ? first : self->leaf_rows;
             end < self->leaf_rows && ort_computed_has(condition, first_row + end);)
            end++;
        if (end > first) ort_buffer_add(self->runs, &(run){first, end - first}, sizeof(run));
        wanted += end - first;
    }
    ORTHANT_DO(self->rows->scope, ort_buffer_status(self->runs, ort_scope_error(self->rows->scope)));
    return wanted;
}

static bool fill(ort_rows *rows) {
    event_reader *self = rows->source;
    const ort_event_choice *choice = &self->choice;
    ort_error *err = ort_scope_error(rows->scope);
    uint64_t step = choice->dataset->layout.leaf_shape[0], first_row = self->leaf * step,
             end = choice->end_row ? choice->end_row : ort_dataset_rows(choice->dataset);
    if (first_row >= end) return false;
    self->leaf_rows = ORTHANT_MIN(step, end - first_row);
    size_t wanted = choose_rows(self, first_row);
    size_t threads = ORTHANT_MIN((size_t)self->threads, self->leaf_rows * choice->column_count / VALUES_FOR_A_THREAD);
    self->next_column = 0;
    if (wanted)
        ORTHANT_DO(rows->scope,
                   threads > 1 ? ort_run_threads((int)threads, put_columns, self, err) : put_columns(self, 0, err));
    if (wanted && choice->added) ort_computed_cover(choice->added, first_row, self->leaf_rows);
    for (uint64_t row = first_row; wanted && choice->added && row < first_row + self->leaf_rows; row++)
        if (!choice->condition || ort_computed_has(choice->condition, row))
            ort_computed_put(choice->added, row, &rows->columns[choice->column_count]);
    rows->filled += wanted;
    self->leaf++;
    ort_progress_set(rows->share_of_progress * (double)(first_row + self->leaf_rows) / (double)end);
    return true;
}

ort_event_choice ort_choose_all_events(ort_scope *scope, ort_dataset *dataset, bool with_files, const char *except) {
    ort_event_choice choice = {dataset, ort_scope_zeroed(scope, dataset->column_count, sizeof(ort_column *))};
    for (size_t i = 0; i < dataset->column_count; i++) {
        const ort_column *column;
        ORTHANT_DO(scope, ort_dataset_column(dataset, i, &column, ort_scope_error(scope)));
        if (strcmp(column->name, ORTHANT_FILE_COLUMN) == 0 ? with_files : !except || strcmp(column->name, except) != 0)
            choice.columns[choice.column_count++] = column;
    }
    return choice;
}

ort_rows *ort_rows_of_events(ort_scope *scope, const ort_event_choice *choice) {
    ort_dataset *dataset = choice->dataset;
    ORTHANT_DO(scope, ort_dataset_complete(dataset, choice->columns, choice->column_count, ort_scope_error(scope)));
    event_reader *self = ort_scope_zeroed(scope, 1, sizeof *self);
    *self = (event_reader){*choice,
                           ort_rows_make(scope, "Events", choice->column_count + 1, fill, self),
                           ort_scope_zeroed(scope, choice->column_count, sizeof(ort_page_cache *)),
                           .threads = ort_thread_count(scope->threads),
                           .leaf = choice->first_row / dataset->layout.leaf_shape[0],
                           .runs = ort_scope_buffer(scope)};
    self->decoders = ort_scope_zeroed(scope, (size_t)self->threads, sizeof *self->decoders);
    for (int i = 0; i < self->threads; i++) self->decoders[i].codec.kernels = ort_kernels_best();
    ort_scope_defer(scope, release, self);
    unsigned height = ort_index_height(&dataset->layout);
    for (size_t i = 0; i < choice->column_count; i++) {
        const ort_column *column = choice->columns[i];
        self->pages[i] = ort_scope_zeroed(scope, column->depth + 1, sizeof **self->pages);
        for (unsigned level = 0; level <= column->depth; level++)
            self->pages[i][level] =
                (ort_page_cache){dataset->store, &column->streams[level].root, height, (height + 1) * sizeof(ort_page)};
        ort_rows_column *made = ort_rows_add_column(
            self->rows, (ort_field){column->name, column->attributes, ort_output_dtype(column), column->depth});
        made->digest = column->streams->digest;
        made->is_wide = ort_is_wide(column);
    }
    self->rows->dataset = dataset;
    const ort_computed *added = choice->added;
    if (added)
        ort_rows_add_column(self->rows, (ort_field){choice->added_name, added->variable.attributes,
                                                    added->variable.dtype, added->facts.value.depth});
    json_t *provenance;
    ORTHANT_DO(scope, ort_provenance_load_brief(dataset, &provenance, ort_scope_error(scope)));
    const json_t *attributes = json_object_get(ort_scope_json(scope, provenance), "attributes");
    if (attributes) self->rows->attributes = ort_scope_dump(scope, attributes);
    return self->rows;
}
