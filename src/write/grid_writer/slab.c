#include "write/grid_writer/slab.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "codec/lossy/lossy.h"
#include "dataset/chunk_patch.h"
#include "write/grid_writer/extended.h"

enum { TASK_LEVELS = 3, CELLS_FOR_A_THREAD = 1 << 16 };

typedef struct ort_leaf_encoder {
    ort_codec codec;
    ort_buffer data, states; /* of one node */
    ort_buffer chunks, kept;
    ort_chunk rounded;
    uint8_t apart[64]; /* keeps threads off one another's cache lines */
} encoder;

typedef struct encoding {
    ort_slab_writer *writer;
    const ort_slab *slab;
    const ort_layout *layout;
    const ort_loss *loss;
    ort_slab_leaf *leaves;
    unsigned task_level;
    atomic_size_t next_task;
    const char *variable;
} encoding;

static ort_status cut_out(encoder *self, const ort_slab *slab, const ort_box *box, ort_values *out, ort_error *err) {
    const ort_cells *all = &slab->cells;
    ort_cells cut = {all->dimensions, *box, all->dtype,
                     ort_buffer_reset(&self->data, box->cells * ort_dtype_size(all->dtype)),
                     all->states ? ort_buffer_reset(&self->states, box->cells) : NULL};
    if (self->data.failed || self->states.failed) return ort_no_memory(err);
    ort_cells_copy(&cut, box, &(ort_values){all->dtype, all->box.cells, all->data, all->states}, &all->box);
    *out = (ort_values){all->dtype, box->cells, cut.data, cut.states};
    return ORTHANT_OK;
}

void ort_hint_shape(unsigned rank, const ort_box *box, ort_cell_hints *hints) {
    hints->row_length = 1;
    for (unsigned d = rank; d-- && hints->row_length == 1;) hints->row_length = box->size[d];
    if (rank > 2) hints->slice_length = box->size[rank - 2] * box->size[rank - 1];
}

static ort_cell_hints hints_for(const encoding *job, const ort_box *box) {
    unsigned growing = job->layout->growing;
    ort_cell_hints hints = {0};
    if (job->slab->hints.size)
        hints =
            ((const ort_cell_hints *)job->slab->hints.bytes)[box->start[growing] - job->slab->cells.box.start[growing]];
    ort_hint_shape(job->layout->dimensions, box, &hints);
    return hints;
}

/* Marks the cells before `end` along the growing dimension. NULL without memory. */
static const uint8_t *mark_kept(const encoding *job, encoder *self, const ort_box *box, uint64_t end) {
    unsigned growing = job->layout->growing;
    size_t inner = 1;
    for (unsigned d = growing + 1; d < job->layout->dimensions; d++) inner *= box->size[d];
    uint8_t *kept = ort_buffer_reset(&self->kept, box->cells);
    for (size_t run = 0; kept && run < box->cells / inner; run++)
        memset(kept + run * inner, box->start[growing] + run % box->size[growing] < end, inner);
    return kept;
}

/* `values` become those that are stored, and `error` is that of the new cells. */
static ort_status encode_rounded(const encoding *job, encoder *self, const ort_box *box, const ort_cell_hints *hints,
                                 ort_values *values, double *error, ort_error *err) {
    const ort_slab_loss *loss = &job->slab->loss;
    ort_rounding rounding = {job->loss->allowance, job->loss->transform, job->layout->dimensions, box->size,
                             .keeps_lattice = loss->moves == ORTHANT_MOVES_OFF_LATTICE};
    uint64_t kept_steps = loss->moves == ORTHANT_MOVES_NONE ? UINT64_MAX : loss->first_step;
    if (box->start[job->layout->growing] < kept_steps && !(rounding.kept = mark_kept(job, self, box, kept_steps)))
        return ort_no_memory(err);
    /* An append will want to keep these cells, which is cheap only on the lattice. */
    if (box->size[job->layout->growing] % job->layout->leaf_shape[job->layout->growing])
        rounding.transform = "quantise";
    double own;
    ORTHANT_TRY(
        ort_chunk_encode_rounded(&self->codec, values, hints, &rounding, &self->chunks, &self->rounded, &own, err));
    *values = self->rounded.values;
    *error = rounding.keeps_lattice || own == 0 || loss->inherited == 0
                 ? fmax(own, loss->inherited)
                 : fmin(nextafter(own + loss->inherited, INFINITY), job->loss->bound);
    return ORTHANT_OK;
}

static ort_status encode_node(const encoding *job, int thread, unsigned level, size_t first, ort_error *err) {
    encoder *self = &job->writer->encoders[thread];
    ort_box box = ort_layout_box(job->layout, level, job->slab->code + first);
    ort_cell_hints hints = hints_for(job, &box);
    ort_values values;
    size_t start = self->chunks.size;
    ORTHANT_TRY(cut_out(self, job->slab, &box, &values, err));
    double error = job->slab->loss.inherited;
    ORTHANT_TRY(job->loss->bound > 0 && ort_dtype_read_as(values.dtype) == ORTHANT_FLOAT
                    ? encode_rounded(job, self, &box, &hints, &values, &error, err)
                    : ort_chunk_encode_cells(&self->codec, &values, &hints, &self->chunks, err));
    for (size_t i = first; i < first + ((size_t)1 << level); i++) error = fmax(error, job->leaves[i].earlier_error);
    size_t size = self->chunks.size - start;
    ort_entry entry = {ort_abstract_of(&values),
                       {0, start, size, self->codec.kernels->checksum(self->chunks.bytes + start, size)},
                       (uint8_t)level};
    entry.abstract.rows = box.cells;
    entry.abstract.bytes = size;
    entry.abstract.error = ort_abstract_known(&entry.abstract) ? error : 0;
    job->leaves[first] = (ort_slab_leaf){entry, true, thread};
    return ORTHANT_OK;
}

static bool within_spread(const ort_abstract *abstract, ort_dtype dtype, double spread) {
    if (!ort_abstract_known(abstract) || abstract->min.i == abstract->max.i) return true;
    if (dtype == ORTHANT_DTYPE_STRING) return false;
    if (abstract->floats) return abstract->max.f - abstract->min.f <= spread;
    return (double)((uint64_t)abstract->max.i - (uint64_t)abstract->min.i) <= spread;
}

static bool has_criterion(const ort_slab_writer *writer) { return writer->spread >= 0 || writer->criterion; }

/* Whether the criterion splits a node. The entries of its leaves hold their abstracts for now. */
static ort_status splits(const encoding *job, unsigned level, size_t first, bool *out, ort_error *err) {
    ort_abstract merged = {0};
    uint64_t leaves = 0;
    for (const ort_slab_leaf *leaf = job->leaves + first; leaf < job->leaves + first + ((size_t)1 << level); leaf++) {
        if (leaf->to_encode) ort_abstract_merge(&merged, &leaf->entry.abstract);
        leaves += leaf->to_encode;
    }
    ort_dtype dtype = job->slab->cells.dtype;
    *out = leaves < 2 || leaves != ort_layout_box(job->layout, level, job->slab->code + first).leaves;
    if (*out) return ORTHANT_OK;
    if (job->writer->criterion && dtype != ORTHANT_DTYPE_STRING)
        return ort_ask_criterion(job->writer->criterion, job->variable, &merged, out, err);
    *out = !within_spread(&merged, dtype, job->writer->spread);
    return ORTHANT_OK;
}

static ort_status encode_subtree(const encoding *job, int thread, unsigned level, size_t first, ort_error *err) {
    if (!level) return job->leaves[first].to_encode ? encode_node(job, thread, 0, first, err) : ORTHANT_OK;
    bool is_split = true;
    if (has_criterion(job->writer)) ORTHANT_TRY(splits(job, level, first, &is_split, err));
    if (!is_split) return encode_node(job, thread, level, first, err);
    ORTHANT_TRY(encode_subtree(job, thread, level - 1, first, err));
    return encode_subtree(job, thread, level - 1, first + ((size_t)1 << (level - 1)), err);
}

static ort_status describe_leaves(const encoding *job, int thread, size_t first, ort_error *err) {
    for (size_t i = first; i < first + ((size_t)1 << job->task_level); i++) {
        if (!job->leaves[i].to_encode) continue;
        ort_box box = ort_layout_box(job->layout, 0, job->slab->code + i);
        ort_values values;
        ORTHANT_TRY(cut_out(&job->writer->encoders[thread], job->slab, &box, &values, err));
        job->leaves[i].entry.abstract = ort_abstract_of(&values);
    }
    return ORTHANT_OK;
}

static ort_status encode_tasks(void *context, int thread, ort_error *err) {
    encoding *job = context;
    job->writer->encoders[thread].codec.kernels = ort_kernels_best();
    job->writer->encoders[thread].chunks.size = 0;
    for (size_t first; (first = job->next_task++ << job->task_level) < (size_t)1 << job->slab->level;) {
        ORTHANT_TRY(ort_check_interrupt(err));
        if (has_criterion(job->writer)) ORTHANT_TRY(describe_leaves(job, thread, first, err));
        ORTHANT_TRY(encode_subtree(job, thread, job->task_level, first, err));
    }
    return ORTHANT_OK;
}

typedef struct placement {
    uint64_t key;
    ort_slab_leaf *leaf;
} placement;

static int by_key(const void *a, const void *b) {
    const placement *first = a, *second = b;
    if (first->key != second->key) return first->key < second->key ? -1 : 1;
    return (first->leaf > second->leaf) - (first->leaf < second->leaf);
}

static ort_status recode(const encoding *job, const ort_box *node, placement *order, size_t count, ort_error *err) {
    uint64_t *keys = ort_buffer_reset(&job->writer->keys, count * sizeof *keys);
    if (!keys) return ort_no_memory(err);
    for (size_t i = 0; i < count; i++) keys[i] = order[i].key;
    ORTHANT_TRY(ort_ask_location_code(job->writer->location_code, job->layout, node, keys, count, err));
    for (size_t i = 0; i < count; i++) order[i].key = keys[i];
    return ORTHANT_OK;
}

static bool has_new_chunk(const ort_slab_leaf *leaf) { return leaf->to_encode && leaf->entry.ref.size; }

/* If the append has added little to the leaf, stores it as a patch, and it needs no place in a pack. */
static ort_status patch_leaf(const encoding *job, const ort_growing_leaf *growing, ort_error *err) {
    ort_slab_leaf *leaf = &job->leaves[growing->place];
    if (!has_new_chunk(leaf)) return ORTHANT_OK;
    encoder *self = &job->writer->encoders[leaf->encoder];
    ort_box box = ort_layout_box(job->layout, 0, job->slab->code + growing->place);
    ort_cell_hints hints = {0};
    if (job->slab->chunks.at) ort_hint_shape(job->layout->dimensions, &box, &hints);
    else hints = hints_for(job, &box);
    ort_growing_chunk chunk = {{self->chunks.bytes + leaf->entry.ref.offset, leaf->entry.ref.size},
                               &growing->earlier,
                               &hints,
                               1,
                               1,
                               job->layout};
    for (unsigned d = 0; d < job->layout->dimensions; d++)
        if (d != job->layout->growing) *(d < job->layout->growing ? &chunk.runs : &chunk.step) *= box.size[d];
    bool is_stored;
    self->codec.kernels = ort_kernels_best();
    ORTHANT_TRY(
        ort_chunk_store_growing(job->writer->packs->objects, &self->codec, &chunk, &leaf->entry, &is_stored, err));
    leaf->to_encode = !is_stored;
    if (is_stored) job->writer->packs->bytes_written += leaf->entry.ref.size;
    return ORTHANT_OK;
}

static ort_status place_chunks(const encoding *job, ort_stream *stream, ort_error *err) {
    ort_slab_writer *writer = job->writer;
    size_t count = 0, leaves = (size_t)1 << job->slab->level;
    placement *order = ort_buffer_reset(&writer->placing, leaves * sizeof *order);
    if (!order) return ort_no_memory(err);
    ort_box node = ort_layout_box(job->layout, job->slab->level, job->slab->code);
    for (size_t i = 0; i < leaves; i++)
        if (job->leaves[i].to_encode)
            stream->digest += ort_chunk_digest(job->slab->code + i, &job->leaves[i].entry.ref);
    for (size_t i = 0; i < job->slab->growing.size / sizeof(ort_growing_leaf); i++)
        ORTHANT_TRY(patch_leaf(job, (const ort_growing_leaf *)job->slab->growing.bytes + i, err));
    for (size_t i = 0; i < leaves; i++) {
        ort_slab_leaf *leaf = &job->leaves[i];
        if (!has_new_chunk(leaf)) continue;
        order[count++] = (placement){ort_order_key(writer->order, job->layout, &node, job->slab->code + i), leaf};
    }
    if (writer->location_code && count) ORTHANT_TRY(recode(job, &node, order, count, err));
    if (writer->order != ORTHANT_MORTON || writer->location_code) qsort(order, count, sizeof *order, by_key);
    for (size_t i = 0; i < count; i++) {
        ort_ref *ref = &order[i].leaf->entry.ref;
        ORTHANT_TRY(
            ort_pack_add(writer->packs, writer->encoders[order[i].leaf->encoder].chunks.bytes + ref->offset, ref, err));
    }
    return ort_pack_store_if_full(writer->packs, err);
}

static ort_status index_leaves(const encoding *job, ort_index_builder *index, ort_error *err) {
    ort_buffer *waiting = &job->writer->waiting;
    size_t count = (size_t)1 << job->slab->level;
    if (!waiting->size) ort_buffer_fill(waiting, 0, count * sizeof(ort_entry));
    ORTHANT_TRY(ort_buffer_status(waiting, err));
    ort_entry *entries = (ort_entry *)waiting->bytes;
    for (size_t i = 0; i < count; i++)
        if (job->leaves[i].entry.ref.size) entries[i] = job->leaves[i].entry;
    if (!job->slab->is_last_band) return ORTHANT_OK;
    waiting->size = 0;
    for (size_t i = 0; i < count; i++)
        ORTHANT_TRY(ort_index_add(index, job->writer->packs->objects, 0, job->slab->code + i, &entries[i], err));
    return ORTHANT_OK;
}

ort_status ort_slab_writer_choose(ort_slab_writer *writer, const char *order, const char *criterion, ort_error *err) {
    if (!ort_order_parse(order, &writer->order)) {
        writer->order = ORTHANT_MORTON;
        if (ort_extension_find(&ort_location_code_kind, order, &writer->location_code, err) != ORTHANT_OK)
            return ort_wrap(err, ORTHANT_INVALID, "the dataset is to be written with --order %s", order);
    }
    if (criterion && ort_extension_find(&ort_criterion_kind, criterion, &writer->criterion, err) != ORTHANT_OK)
        return ort_wrap(err, ORTHANT_INVALID, "the dataset is to be written with --criterion %s", criterion);
    return ORTHANT_OK;
}

static ort_status encode_cells(encoding *job, ort_error *err) {
    int threads = (int)ORTHANT_MIN((uint64_t)job->writer->threads, job->slab->cells.box.cells / CELLS_FOR_A_THREAD + 1);
    return threads == 1 ? encode_tasks(job, 0, err) : ort_run_threads(threads, encode_tasks, job, err);
}

static void give_chunks(const encoding *job, ort_buffer *out) {
    for (size_t i = 0; i < (size_t)1 << job->slab->level; i++) {
        const ort_slab_leaf *leaf = &job->leaves[i];
        const ort_ref *ref = &leaf->entry.ref;
        if (!leaf->to_encode || !ref->size) continue;
        ort_buffer_add_varint(out, i);
        ort_buffer_add_byte(out, leaf->entry.shared_levels);
        ort_abstract_write(&leaf->entry.abstract, out);
        ort_buffer_add_u64(out, ref->checksum);
        ort_buffer_add(out, job->writer->encoders[leaf->encoder].chunks.bytes + ref->offset, ref->size);
    }
}

static size_t next_to_encode(const encoding *job, size_t place) {
    while (place < (size_t)1 << job->slab->level && !job->leaves[place].to_encode) place++;
    return place;
}

static bool is_chunk_of(const encoding *job, size_t place, const ort_entry *entry) {
    if (place >> job->slab->level || entry->shared_levels > job->task_level ||
        place % ((size_t)1 << entry->shared_levels) || !entry->ref.size)
        return false;
    ort_box box = ort_layout_box(job->layout, entry->shared_levels, job->slab->code + place);
    uint64_t leaves = 0;
    for (size_t i = place; i < place + ((size_t)1 << entry->shared_levels); i++) leaves += job->leaves[i].to_encode;
    return leaves == box.leaves && entry->abstract.rows == box.cells && entry->abstract.values == box.cells;
}

/* Leaves things as if the first encoder had made them. Each leaf must be in exactly one chunk. */
static ort_status take_chunks(const encoding *job, ort_error *err) {
    ort_buffer *chunks = &job->writer->encoders->chunks;
    ort_cursor in = job->slab->chunks;
    size_t place = next_to_encode(job, 0);
    for (chunks->size = 0; in.left && !in.failed;) {
        if (ort_cursor_varint(&in) != place) in.failed = true;
        ort_entry entry = {.shared_levels = ort_cursor_byte(&in)};
        entry.abstract = ort_abstract_read(&in);
        entry.ref = (ort_ref){0, chunks->size, entry.abstract.bytes, ort_cursor_u64(&in)};
        const uint8_t *bytes = ort_cursor_take(&in, entry.ref.size);
        if ((in.failed |= !is_chunk_of(job, place, &entry))) break;
        ort_buffer_add(chunks, bytes, entry.ref.size);
        job->leaves[place] = (ort_slab_leaf){entry, true};
        place = next_to_encode(job, place + ((size_t)1 << entry.shared_levels));
    }
    if (in.failed || !(place >> job->slab->level))
        return ort_fail(err, ORTHANT_CORRUPT, "a task's results do not fit variable '%s'", job->variable);
    return ort_buffer_status(chunks, err);
}

static ort_status prepare(ort_slab_writer *writer, ort_slab *slab, const ort_column *column, encoding *out,
                          ort_error *err) {
    unsigned task_level = has_criterion(writer) ? ORTHANT_PAGE_LEVELS : TASK_LEVELS;
    *out = (encoding){writer,
                      slab,
                      &column->layout,
                      &column->facts.loss,
                      (ort_slab_leaf *)slab->leaves.bytes,
                      ORTHANT_MIN(task_level, slab->level),
                      .variable = column->name};
    if (!writer->encoders) writer->encoders = calloc((size_t)writer->threads, sizeof *writer->encoders);
    return writer->encoders ? ORTHANT_OK : ort_no_memory(err);
}

ort_status ort_slab_write(ort_slab_writer *writer, ort_slab *slab, ort_column *column, ort_index_builder *index,
                          ort_error *err) {
    encoding job;
    ORTHANT_TRY(prepare(writer, slab, column, &job, err));
    ORTHANT_TRY(slab->chunks.at ? take_chunks(&job, err) : encode_cells(&job, err));
    ORTHANT_TRY(place_chunks(&job, column->streams, err));
    return index_leaves(&job, index, err);
}

ort_status ort_slab_encode(ort_slab_writer *writer, ort_slab *slab, const ort_column *column, ort_buffer *out,
                           ort_error *err) {
    encoding job;
    ORTHANT_TRY(prepare(writer, slab, column, &job, err));
    ORTHANT_TRY(encode_cells(&job, err));
    give_chunks(&job, out);
    return ort_buffer_status(out, err);
}

void ort_slab_writer_free(ort_slab_writer *writer) {
    for (int i = 0; writer->encoders && i < writer->threads; i++) {
        ort_codec_free(&writer->encoders[i].codec);
        ort_buffer_free(&writer->encoders[i].data);
        ort_buffer_free(&writer->encoders[i].states);
        ort_buffer_free(&writer->encoders[i].chunks);
        ort_buffer_free(&writer->encoders[i].kept);
        ort_chunk_free(&writer->encoders[i].rounded);
    }
    free(writer->encoders);
    ort_buffer_free(&writer->placing);
    ort_buffer_free(&writer->keys);
    ort_buffer_free(&writer->waiting);
}

void ort_slab_free(ort_slab *slab) {
    ort_buffer_free(&slab->leaves);
    ort_buffer_free(&slab->growing);
    ort_buffer_free(&slab->data);
    ort_buffer_free(&slab->states);
    ort_buffer_free(&slab->hints);
}
