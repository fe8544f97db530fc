#include "prune/needs.h"

#include <stdlib.h>

#include "base/threads.h"
#include "prune/walk.h"
#include "tree/visit.h"

enum { INDEX_CACHE_BYTES = 8 << 20 };

static bool is_on_tape(const ort_program_stream *stream) {
    bool is_read = stream->used || stream->source == ORTHANT_FROM_ANYWHERE; /* no node loads such a one */
    return is_read && stream->column && stream->store && stream->store->has_tape;
}

/* The store of stream `i`, if it has tape and is not that of an earlier one. */
static ort_store *new_store(const ort_program *program, size_t i) {
    const ort_program_stream *streams = program->streams;
    if (!is_on_tape(&streams[i])) return NULL;
    for (size_t earlier = 0; earlier < i; earlier++)
        if (is_on_tape(&streams[earlier]) && streams[earlier].store == streams[i].store) return NULL;
    return streams[i].store;
}

bool ort_program_meets_tape(const ort_program *program) {
    for (size_t i = 0; i < program->stream_count; i++)
        if (is_on_tape(&program->streams[i])) return true;
    return false;
}

static ort_status for_each_store(const ort_program *program, ort_status (*call)(ort_store *, ort_error *),
                                 ort_error *err) {
    for (size_t i = 0; i < program->stream_count; i++)
        if (new_store(program, i)) ORTHANT_TRY(call(program->streams[i].store, err));
    return ORTHANT_OK;
}

ort_status ort_program_start_recalls(const ort_program *program, ort_error *err) {
    return for_each_store(program, ort_tape_start, err);
}

ort_status ort_program_poll_recalls(const ort_program *program, ort_error *err) {
    return for_each_store(program, ort_tape_poll, err);
}

void ort_program_let_go(const ort_program *program) {
    for (size_t i = 0; i < program->stream_count; i++)
        if (new_store(program, i)) ort_tape_let_go(program->streams[i].store);
}

uint64_t ort_program_packs_recalled(const ort_program *program) {
    uint64_t count = 0;
    for (size_t i = 0; i < program->stream_count; i++)
        if (new_store(program, i)) count += program->streams[i].store->packs_recalled;
    return count;
}

static ort_status add_chunk(ort_needs *needs, ort_store *store, const ort_ref *chunk, ort_error *err) {
    ort_taped *pack;
    if (!chunk->size) return ORTHANT_OK;
    ORTHANT_TRY(ort_tape_find(store, chunk, &pack, err));
    uint64_t hash = ort_hash_mix(1, (uintptr_t)pack);
    if (!pack || ort_hashset_next(&needs->known, hash, &(size_t){0})) return ORTHANT_OK;
    ort_buffer_add(&needs->packs, (void *)&pack, sizeof(void *));
    return !needs->packs.failed && ort_hashset_add(&needs->known, hash, 1) ? ORTHANT_OK : ort_no_memory(err);
}

/* The leaves of a joined variable under one leaf of the loop. */
typedef struct joining {
    ort_needs *needs;
    const ort_program_stream *stream;
    ort_page_cache *index;
    const ort_box *box;
    uint64_t leaf[ORTHANT_MAX_DIMENSIONS];
} joining;

static ort_status add_joined(joining *job, unsigned d, ort_error *err) {
    const ort_column *variable = job->stream->column;
    if (d == variable->facts.rank) {
        ort_entry entry;
        ORTHANT_TRY(ort_page_cache_find(job->index, 0, ort_layout_code(&variable->layout, job->leaf), &entry, err));
        return add_chunk(job->needs, job->stream->store, &entry.ref, err);
    }
    const ort_along *along = &job->stream->along[d];
    const int64_t *table = along->table;
    uint64_t first = along->dimension < 0 ? 0 : job->box->start[along->dimension], last = UINT64_MAX;
    for (uint64_t step = first; step < first + (along->dimension < 0 ? 1 : job->box->size[along->dimension]); step++) {
        int64_t index = table ? table[step] : (int64_t)step;
        if (index < 0 || (uint64_t)index / variable->layout.leaf_shape[d] == last) continue;
        job->leaf[d] = last = (uint64_t)index / variable->layout.leaf_shape[d];
        ORTHANT_TRY(add_joined(job, d + 1, err));
    }
    return ORTHANT_OK;
}

static ort_status add_stream(ort_needs *needs, size_t number, const ort_box *box, const ort_entry *entry,
                             ort_error *err) {
    const ort_program_stream *stream = &needs->program->streams[number];
    if (stream->source == ORTHANT_FROM_TREE) return add_chunk(needs, stream->store, &entry->ref, err);
    if (stream->source != ORTHANT_FROM_INDICES) return ORTHANT_OK;
    if (!needs->indexes && !(needs->indexes = calloc(needs->program->stream_count, sizeof *needs->indexes)))
        return ort_no_memory(err);
    ort_page_cache *index = &needs->indexes[number];
    if (!index->store)
        *index =
            (ort_page_cache){stream->store, &stream->column->streams[0].root, ort_index_height(&stream->column->layout),
                             INDEX_CACHE_BYTES, .reads_no_chunks = true};
    return add_joined(&(joining){needs, stream, index, box}, 0, err);
}

ort_status ort_needs_add_leaf(ort_needs *needs, const ort_box *box, const ort_entry *const *entries, ort_error *err) {
    for (size_t i = 0; i < needs->program->stream_count; i++)
        if (is_on_tape(&needs->program->streams[i])) ORTHANT_TRY(add_stream(needs, i, box, entries[i], err));
    return ORTHANT_OK;
}

static ort_status add_visited(void *context, uint64_t code, const ort_ref *chunk, ort_error *err) {
    (void)code;
    const joining *job = context;
    return add_chunk(job->needs, job->stream->store, chunk, err);
}

ort_status ort_needs_add_unpredictable(ort_needs *needs, ort_error *err) {
    const ort_program *program = needs->program;
    for (const ort_program_stream *stream = program->streams; stream < program->streams + program->stream_count;
         stream++)
        if (is_on_tape(stream) && stream->source == ORTHANT_FROM_ANYWHERE)
            ORTHANT_TRY(ort_visit_chunks(stream->store, &stream->column->layout, &stream->column->streams[0].root, NULL,
                                         add_visited, &(joining){needs, stream}, err));
    return ORTHANT_OK;
}

typedef struct survey {
    ort_needs *needs;
    ort_pruner pruner;
    ort_walk walk;
    ort_run run;
} survey;

/* On a thread of its own, for the sake of its stack. */
static ort_status walk_survivors(void *context, int thread, ort_error *err) {
    (void)thread;
    survey *self = context;
    bool has_any = false;
    do {
        ORTHANT_TRY(ort_check_interrupt(err));
        ORTHANT_TRY(ort_walk_next(&self->walk, &self->pruner, &self->run, err));
        for (size_t i = 0; i < self->run.count; i++) {
            if (!self->run.boxes[i].cells) continue;
            ort_run_enter(&self->run, i, &self->pruner);
            if (!ort_must_read(&self->pruner)) continue;
            has_any = true;
            ORTHANT_TRY(ort_needs_add_leaf(self->needs, &self->run.boxes[i], self->run.view, err));
        }
    } while (self->run.count);
    return has_any ? ort_needs_add_unpredictable(self->needs, err) : ORTHANT_OK;
}

ort_status ort_needs_add_survivors(ort_needs *needs, const ort_box *window, bool prune, ort_error *err) {
    survey self = {needs};
    ort_status status = ort_pruner_init(&self.pruner, needs->program, prune, err);
    self.pruner.findings = needs->findings;
    if (status == ORTHANT_OK) status = ort_run_init(&self.run, needs->program, err);
    if (status == ORTHANT_OK) status = ort_walk_init(&self.walk, needs->program, window, 1, err);
    if (status == ORTHANT_OK) status = ort_run_threads(1, walk_survivors, &self, err);
    ort_walk_free(&self.walk);
    ort_run_free(&self.run);
    ort_pruner_free(&self.pruner);
    return status;
}

void ort_needs_clear(ort_needs *needs) {
    needs->packs.size = 0;
    ort_hashset_clear(&needs->known);
}

void ort_needs_free(ort_needs *needs) {
    for (size_t i = 0; needs->indexes && i < needs->program->stream_count; i++) ort_page_cache_free(&needs->indexes[i]);
    free(needs->indexes);
    ort_buffer_free(&needs->packs);
    ort_hashset_free(&needs->known);
}

ort_status ort_program_request_recall(const ort_program *program, const ort_findings *findings, const ort_box *window,
                                      bool prune, ort_error *err) {
    if (!ort_program_meets_tape(program)) return ORTHANT_OK;
    ort_needs needs = {program, findings};
    ort_status status = ort_needs_add_survivors(&needs, window, prune, err);
    for (size_t i = 0; status == ORTHANT_OK && i < ort_needs_count(&needs); i++) ort_tape_want(ort_needs_at(&needs, i));
    ort_needs_free(&needs);
    return status;
}

ort_status ort_script_request_recall(const ort_program *program, const ort_findings *findings, const ort_box *window,
                                     bool prune, ort_error *err) {
    bool is_task = false;
    for (size_t i = 0; i < program->stream_count; i++)
        is_task |= is_on_tape(&program->streams[i]) && ort_tape_serves_a_task(program->streams[i].store);
    return ort_program_request_recall(program, findings, is_task ? window : NULL, prune, err);
}

ort_status ort_program_forecast(const ort_program *program, const ort_findings *findings, const ort_box *window,
                                bool prune, ort_buffer *lines, uint64_t *count, ort_error *err) {
    ort_status status = ort_program_request_recall(program, findings, window, prune, err);
    for (size_t i = 0; status == ORTHANT_OK && i < program->stream_count; i++)
        if (new_store(program, i)) status = ort_tape_forecast(program->streams[i].store, lines, count, err);
    ort_program_let_go(program);
    return status;
}
