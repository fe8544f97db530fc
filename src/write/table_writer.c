#include "write/table_writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/format.h"
#include "base/threads.h"
#include "dataset/deferred.h"
#include "dataset/packing.h"
#include "write/column_units.h"
#include "write/column_writer.h"
#include "write/commit.h"

enum {
    USUAL_LEAF_ROWS = 8192,
    LEAF_BYTES = 32 << 20, /* wider events get fewer to a leaf */
    PACK_BYTES = 64 << 20,
    CHUNK_OVERHEAD = 160, /* memory for a chunk's entry until its pack is stored */
};

typedef struct slot {
    ort_column_writer *writer;
    size_t field; /* its place in the current batches, plus one; 0 if they lack it */
    bool is_unaligned;
    size_t group;
} slot;

/* Columns that share packs. */
typedef struct group {
    uint64_t first_leaf; /* of the coming pack */
    double leaf_bytes;   /* encoded, as last seen; 0 without a column */
} group;

struct ort_table_writer {
    ort_dataset *dataset;
    ort_table_options options;
    ort_object_writer objects;
    bool published;
    ort_arena arena;
    ort_buffer slots;
    ort_hashset by_name;
    ort_codec *codecs; /* one for each thread */
    uint64_t rows, bytes_written;
    json_t *provenance; /* the dataset's, if the options leave its packing to that */
    group groups[ORTHANT_MAX_PACK_GROUPS + 1];
};

static size_t slot_count(const ort_table_writer *writer) { return writer->slots.size / sizeof(slot); }
static slot *slot_at(const ort_table_writer *writer, size_t i) { return (slot *)writer->slots.bytes + i; }

static ort_status slot_for(ort_table_writer *writer, const ort_field *field, const char *source, slot **out,
                           ort_error *err) {
    uint64_t hash = ort_hash_bytes(field->name, strlen(field->name)), number;
    for (size_t probe = 0; (number = ort_hashset_next(&writer->by_name, hash, &probe));)
        if (strcmp((*out = slot_at(writer, number - 1))->writer->column.name, field->name) == 0) return ORTHANT_OK;
    ort_column_writer *column = ort_column_writer_make(field, &writer->arena);
    if (!column || !(*out = ort_buffer_extend(&writer->slots, sizeof(slot)))) return ort_no_memory(err);
    **out = (slot){column, .group = ort_packing_group_of(writer->options.groups, field->name)};
    column->first_source = source;
    return ort_hashset_add(&writer->by_name, hash, slot_count(writer)) ? ORTHANT_OK : ort_no_memory(err);
}

static ort_status resume(ort_table_writer *writer, ort_error *err) {
    const ort_layout *layout = &writer->dataset->layout;
    if (writer->options.leaf_rows && writer->options.leaf_rows != layout->leaf_shape[0])
        return ort_fail(err, ORTHANT_INVALID,
                        "the dataset has %" PRIu64 " rows to a leaf, which an append cannot change",
                        layout->leaf_shape[0]);
    writer->options.leaf_rows = layout->leaf_shape[0];
    writer->rows = layout->extent[0] - writer->options.replaced_rows;
    for (size_t g = 0; g < ORTHANT_COUNT(writer->groups); g++)
        writer->groups[g].first_leaf = writer->rows / layout->leaf_shape[0];
    for (size_t i = 0; i < writer->dataset->column_count; i++) {
        const ort_column *stored;
        slot *place;
        ORTHANT_TRY(ort_dataset_column(writer->dataset, i, &stored, err));
        ORTHANT_TRY(slot_for(writer, &(ort_field){stored->name, stored->attributes, stored->dtype, stored->depth}, NULL,
                             &place, err));
        ORTHANT_TRY(ort_column_writer_resume(place->writer, stored, layout, writer->rows, &writer->objects,
                                             writer->codecs, err));
    }
    return ORTHANT_OK;
}

static ort_status inherit_packing(ort_table_writer *writer, ort_error *err) {
    ort_table_options *options = &writer->options;
    ORTHANT_TRY(ort_provenance_load_brief(writer->dataset, &writer->provenance, err));
    if (!options->pack_bytes) options->pack_bytes = ort_packing_size_within(writer->provenance, options->memory);
    options->groups = ort_packing_get(writer->provenance, "groups");
    return ORTHANT_OK;
}

ort_status ort_table_writer_open(ort_dataset *dataset, const ort_table_options *options, ort_table_writer **out,
                                 ort_error *err) {
    ORTHANT_TRY(ort_dataset_check_changeable(dataset, err));
    ort_table_writer *writer = calloc(1, sizeof *writer);
    if (!writer) return ort_no_memory(err);
    *writer = (ort_table_writer){.dataset = dataset, .options = *options, .objects = {.store = dataset->store}};
    writer->options.threads = ort_thread_count(options->threads);
    writer->codecs = calloc((size_t)writer->options.threads, sizeof *writer->codecs);
    for (int i = 0; writer->codecs && i < writer->options.threads; i++) writer->codecs[i].kernels = ort_kernels_best();
    if (options->adding) writer->options.leaf_rows = dataset->layout.leaf_shape[0];
    ort_status status = writer->codecs ? ORTHANT_OK : ort_no_memory(err);
    if (status == ORTHANT_OK && !options->groups && (options->append || options->adding))
        status = inherit_packing(writer, err);
    if (status == ORTHANT_OK && options->append && dataset->version) status = resume(writer, err);
    if (status == ORTHANT_OK) *out = writer;
    else ort_table_writer_close(writer);
    return status;
}

void ort_table_writer_close(ort_table_writer *writer) {
    if (!writer) return;
    ort_object_writer_close(&writer->objects, writer->published);
    for (size_t i = 0; i < slot_count(writer); i++) ort_column_writer_free(slot_at(writer, i)->writer);
    for (int i = 0; writer->codecs && i < writer->options.threads; i++) ort_codec_free(&writer->codecs[i]);
    free(writer->codecs);
    json_decref(writer->provenance);
    ort_buffer_free(&writer->slots);
    ort_hashset_free(&writer->by_name);
    ort_arena_free(&writer->arena);
    free(writer);
}

ort_status ort_table_writer_declare(ort_table_writer *writer, const ort_batch *schema, const char *source,
                                    ort_error *err) {
    if (!(source = ort_arena_text(&writer->arena, source, strlen(source)))) return ort_no_memory(err);
    for (size_t i = 0; i < slot_count(writer); i++) slot_at(writer, i)->field = 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        const ort_field *field = &schema->fields[i];
        slot *place;
        ORTHANT_TRY(slot_for(writer, field, source, &place, err));
        ort_column *column = &place->writer->column;
        const char *first_source = place->writer->first_source ?: writer->dataset->store->location;
        ort_dtype wider;
        if (column->depth != field->depth || !ort_dtype_widen(column->dtype, field->dtype, &wider))
            return ort_fail(err, ORTHANT_BAD_DATA,
                            "column '%s' is %s here, but %s in '%s'; leave it out with --columns", field->name,
                            ort_column_type_text(field->dtype, field->depth).text,
                            ort_column_type_text(column->dtype, column->depth).text, first_source);
        ORTHANT_TRY(ort_join_column_units(column, field, first_source, &writer->arena, err));
        column->dtype = wider;
        place->field = i + 1;
    }
    return ORTHANT_OK;
}

void ort_table_writer_allow_unequal_lengths(ort_table_writer *writer, const char *prefix) {
    for (size_t i = 0; i < slot_count(writer); i++) {
        const ort_column *column = &slot_at(writer, i)->writer->column;
        if (column->depth && strncmp(column->name, prefix, strlen(prefix)) == 0)
            slot_at(writer, i)->is_unaligned = true;
    }
}

/* Rows of a batch for all the columns to take, each on whichever thread is free. */
typedef struct feeding {
    ort_table_writer *writer;
    const ort_batch *batch;
    size_t first, count;
    atomic_size_t next_slot;
} feeding;

/* The column marks the rows that it is not given as absent. */
static ort_status feed_present(const ort_batch *batch, const slot *place, size_t position, size_t first, size_t count,
                               ort_error *err) {
    const ort_field_data *data = &batch->data[place->field - 1];
    for (size_t done = 0, run; done < count; done += run + 1) {
        const uint8_t *gap = data->absent ? memchr(data->absent + first + done, true, count - done) : NULL;
        run = gap ? (size_t)(gap - data->absent) - first - done : count - done;
        if (run)
            ORTHANT_TRY(ort_column_writer_add(place->writer, position + done, &batch->fields[place->field - 1], data,
                                              first + done, run, err));
    }
    return ORTHANT_OK;
}

static ort_status feed_column(const feeding *job, const slot *place, ort_codec *codec, ort_error *err) {
    size_t leaf_rows = job->writer->options.leaf_rows;
    for (size_t done = 0; done < job->count;) {
        uint64_t row = job->writer->rows + done;
        size_t position = row % leaf_rows, count = ORTHANT_MIN(leaf_rows - position, job->count - done);
        if (place->field) ORTHANT_TRY(feed_present(job->batch, place, position, job->first + done, count, err));
        if (position + count == leaf_rows)
            ORTHANT_TRY(ort_column_writer_end_leaf(place->writer, row / leaf_rows, leaf_rows, codec, err));
        done += count;
    }
    return ORTHANT_OK;
}

static ort_status feed_columns(void *context, int thread, ort_error *err) {
    feeding *job = context;
    for (size_t i; (i = job->next_slot++) < slot_count(job->writer);) {
        const slot *place = slot_at(job->writer, i);
        ORTHANT_TRY(ort_check_interrupt(err));
        ort_status status = feed_column(job, place, &job->writer->codecs[thread], err);
        if (status != ORTHANT_OK) return ort_wrap(err, status, "column '%s'", place->writer->column.name);
    }
    return ORTHANT_OK;
}

/* Equal stripes, such as the lengths of Jet_pt and Jet_eta, are stored once. */
static ort_status lay_out_pack(ort_table_writer *writer, size_t number, ort_hashset *placed, ort_buffer *parts,
                               uint64_t *size, ort_error *err) {
    for (size_t i = 0; i < slot_count(writer); i++) {
        if (slot_at(writer, i)->group != number) continue;
        ort_column_writer *column = slot_at(writer, i)->writer;
        for (ort_stream_writer *stream = column->streams; stream <= column->streams + column->column.depth; stream++) {
            ort_part stripe = {stream->stripe.bytes, stream->stripe.size};
            if (!stripe.size) continue;
            uint64_t hash = writer->codecs->kernels->checksum(stripe.bytes, stripe.size);
            const ort_stream_writer *twin;
            for (size_t probe = 0; (twin = (const ort_stream_writer *)ort_hashset_next(placed, hash, &probe));)
                if (twin->stripe.size == stripe.size && memcmp(twin->stripe.bytes, stripe.bytes, stripe.size) == 0)
                    break;
            stream->stripe_offset = twin ? twin->stripe_offset : *size;
            if (twin) continue;
            if (!ort_hashset_add(placed, hash, (uintptr_t)stream)) return ort_no_memory(err);
            ort_buffer_add(parts, &stripe, sizeof stripe);
            *size += stripe.size;
        }
    }
    return ort_buffer_status(parts, err);
}

static ort_status store_pack(ort_table_writer *writer, size_t number, ort_error *err) {
    ort_hashset placed = {0};
    ort_buffer parts = {0};
    uint64_t pack = 0, size = 0;
    ort_status status = lay_out_pack(writer, number, &placed, &parts, &size, err);
    if (status == ORTHANT_OK && size)
        status =
            ort_write_pack(&writer->objects, (const ort_part *)parts.bytes, parts.size / sizeof(ort_part), &pack, err);
    ort_hashset_free(&placed);
    ort_buffer_free(&parts);
    for (size_t i = 0; i < slot_count(writer) && status == ORTHANT_OK; i++)
        if (slot_at(writer, i)->group == number)
            status = ort_column_writer_end_pack(slot_at(writer, i)->writer, pack, &writer->objects, err);
    writer->bytes_written += size;
    writer->groups[number].first_leaf = writer->rows / writer->options.leaf_rows;
    return status;
}

/* `encoded` has an item for each group. */
static void measure(const ort_table_writer *writer, uint64_t *staged, uint64_t *encoded) {
    for (size_t i = 0; i < slot_count(writer); i++) {
        const ort_column_writer *column = slot_at(writer, i)->writer;
        *staged += column->strings.arena.total;
        for (const ort_stream_writer *stream = column->streams; stream <= column->streams + column->column.depth;
             stream++) {
            *staged += stream->staged.size + stream->states.size;
            encoded[slot_at(writer, i)->group] += stream->stripe.size + stream->pending.size;
        }
    }
}

uint64_t ort_table_pack_bytes(const ort_table_options *options) {
    uint64_t bytes =
        options->pack_bytes ? options->pack_bytes : ORTHANT_MIN((uint64_t)PACK_BYTES, options->memory / 16);
    return ORTHANT_MIN(bytes, options->memory / 4 / (json_array_size(options->groups) + 1));
}

/* The rows of the largest subtree that is expected to fit a pack. */
static uint64_t pack_rows(const ort_table_writer *writer, const group *packed) {
    double most = (double)ort_table_pack_bytes(&writer->options);
    uint64_t leaves = 1;
    while ((double)(2 * leaves) * packed->leaf_bytes <= most) leaves *= 2;
    return leaves * writer->options.leaf_rows;
}

static uint64_t rows_until_a_pack_ends(const ort_table_writer *writer) {
    uint64_t fewest = UINT64_MAX;
    for (const group *packed = writer->groups; packed < writer->groups + ORTHANT_COUNT(writer->groups); packed++)
        if (packed->leaf_bytes > 0) fewest = ORTHANT_MIN(fewest, pack_rows(writer, packed));
    return fewest - writer->rows % fewest;
}

/* A pack ends with its subtree, or sooner if the events have grown. */
static ort_status store_packs_if_due(ort_table_writer *writer, ort_error *err) {
    uint64_t staged = 0, encoded[ORTHANT_COUNT(writer->groups)] = {0}, leaf_rows = writer->options.leaf_rows;
    measure(writer, &staged, encoded);
    if (staged > writer->options.memory / 4)
        return ort_fail(err, ORTHANT_BAD_DATA,
                        "a leaf of %" PRIu64
                        " events takes over %s, a quarter of --memory; raise that, or lower --leaf-size",
                        leaf_rows, ort_format_bytes(writer->options.memory / 4).text);
    for (size_t g = 0; g < ORTHANT_COUNT(writer->groups); g++) {
        group *packed = &writer->groups[g];
        uint64_t leaves = writer->rows / leaf_rows - packed->first_leaf;
        if (!leaves || !encoded[g]) continue;
        packed->leaf_bytes = (double)encoded[g] / (double)leaves;
        if (writer->rows % pack_rows(writer, packed) == 0 || encoded[g] > 2 * ort_table_pack_bytes(&writer->options))
            ORTHANT_TRY(store_pack(writer, g, err));
    }
    return ORTHANT_OK;
}

ort_status ort_table_writer_add(ort_table_writer *writer, const ort_batch *batch, ort_error *err) {
    if (!batch->rows) return ORTHANT_OK;
    double row_bytes = (double)batch->bytes / (double)batch->rows;
    if (!writer->options.leaf_rows) {
        double fitting = (double)ORTHANT_MIN((uint64_t)LEAF_BYTES, writer->options.memory / 8) / row_bytes;
        for (writer->options.leaf_rows = USUAL_LEAF_ROWS;
             writer->options.leaf_rows > 1 && (double)writer->options.leaf_rows > fitting;)
            writer->options.leaf_rows /= 2;
    }
    for (size_t i = 0; i < slot_count(writer); i++) {
        group *packed = &writer->groups[slot_at(writer, i)->group];
        if (packed->leaf_bytes == 0)
            packed->leaf_bytes =
                row_bytes * (double)writer->options.leaf_rows + (double)((slot_count(writer) + 1) * CHUNK_OVERHEAD);
    }
    for (size_t done = 0; done < batch->rows;) {
        uint64_t most = rows_until_a_pack_ends(writer);
        feeding job = {writer, batch, done, ORTHANT_MIN(batch->rows - done, most), 0};
        ORTHANT_TRY(ort_run_threads(writer->options.threads, feed_columns, &job, err));
        writer->rows += job.count;
        done += job.count;
        ORTHANT_TRY(store_packs_if_due(writer, err));
    }
    return ORTHANT_OK;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const ort_column *)a)->name, ((const ort_column *)b)->name);
}

static ort_status add_stored(const ort_table_writer *writer, ort_column *columns, size_t *count, ort_error *err) {
    size_t written = *count;
    for (size_t i = 0; i < writer->dataset->column_count; i++) {
        const ort_column *stored;
        ORTHANT_TRY(ort_dataset_column(writer->dataset, i, &stored, err));
        if (!bsearch(stored, columns, written, sizeof *columns, by_name)) columns[(*count)++] = *stored;
    }
    qsort(columns, *count, sizeof *columns, by_name);
    return ORTHANT_OK;
}

static ort_status patch_last_leaf(ort_table_writer *writer, ort_error *err) {
    ort_layout layout = ort_layout_make(1, &writer->rows, &writer->options.leaf_rows);
    ort_hashset stored = {0};
    ort_status status = ORTHANT_OK;
    for (size_t i = 0; i < slot_count(writer) && status == ORTHANT_OK; i++)
        status = ort_column_writer_patch_leaf(slot_at(writer, i)->writer, &layout, &writer->objects, writer->codecs,
                                              &stored, &writer->bytes_written, err);
    ort_hashset_free(&stored);
    return status;
}

ort_status ort_table_writer_commit(ort_table_writer *writer, const ort_buffer *provenance, ort_error *err) {
    if (!writer->options.leaf_rows) writer->options.leaf_rows = USUAL_LEAF_ROWS;
    uint64_t leaf_rows = writer->options.leaf_rows;
    size_t count = slot_count(writer);
    for (size_t i = 0; i < count; i++)
        ORTHANT_TRY(ort_column_writer_end_leaf(slot_at(writer, i)->writer, writer->rows / leaf_rows,
                                               writer->rows % leaf_rows, writer->codecs, err));
    if (writer->options.append) ORTHANT_TRY(patch_last_leaf(writer, err));
    for (size_t g = 0; g < ORTHANT_COUNT(writer->groups); g++) ORTHANT_TRY(store_pack(writer, g, err));
    ort_column *columns = ort_arena_zeroed(&writer->arena, (count + writer->dataset->column_count) * sizeof *columns);
    if (!columns) return ort_no_memory(err);
    ort_contents contents = {ort_layout_make(1, &writer->rows, &leaf_rows), columns, count, provenance};
    for (size_t i = 0; i < count; i++) {
        ORTHANT_TRY(ort_column_writer_finish(slot_at(writer, i)->writer, &contents.layout, &writer->dataset->layout,
                                             &writer->objects, err));
        columns[i] = slot_at(writer, i)->writer->column;
        if (writer->options.deferring && writer->rows)
            columns[i].streams->digest =
                slot_at(writer, i)->is_unaligned ? ORTHANT_UNALIGNED_DIGEST : ORTHANT_DEFERRED_DIGEST;
    }
    qsort(columns, count, sizeof *columns, by_name);
    if (writer->options.adding) ORTHANT_TRY(add_stored(writer, columns, &contents.column_count, err));
    if (writer->options.append && !writer->options.replaced_rows)
        contents.kept_steps = ort_dataset_rows(writer->dataset);
    return ort_dataset_commit(writer->dataset, &writer->objects, &contents, &writer->published, err);
}

ort_object_writer *ort_table_writer_objects(ort_table_writer *writer) { return &writer->objects; }

ort_table_size ort_table_writer_size(const ort_table_writer *writer) {
    ort_table_size size = {writer->rows, writer->bytes_written, 0};
    for (size_t i = 0; i < slot_count(writer); i++)
        size.columns += strcmp(slot_at(writer, i)->writer->column.name, ORTHANT_FILE_COLUMN) != 0;
    return size;
}
