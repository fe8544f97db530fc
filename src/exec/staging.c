#include "exec/staging.h"

#include <stdlib.h>
#include <string.h>

#include "base/sort.h"
#include "prune/needs.h"

/* A round is hinted all at once, and nothing is released until it ends. */
enum { ROUND_BYTES = ORTHANT_HINT_BYTES, STRETCH_BYTES = ROUND_BYTES / 4 };

/* Leaves in a row that need the same packs. */
typedef struct stretch {
    size_t first, count;
    size_t first_pack, pack_count;
    uint64_t bytes;
} stretch;

typedef struct staging {
    const ort_program *program;
    ort_unread *leaves, round;
    ort_needs needs;
    const ort_entry **entries;
    ort_buffer packs;         /* pointers: those of each stretch in turn */
    ort_buffer waiting, read; /* stretches, by code */
    ort_buffer refs;
    uint64_t end;
} staging;

static ort_taped **packs_of(const staging *self, const stretch *some) {
    return some->pack_count ? (ort_taped **)self->packs.bytes + some->first_pack : NULL;
}

static ort_status add_leaf(staging *self, size_t number, ort_error *err) {
    const ort_unread_leaf *leaf = ort_unread_at(self->leaves, number);
    ort_box box = ort_layout_box(&self->program->space.layout, 0, leaf->code);
    stretch own = {number, 1, self->packs.size / sizeof(void *)};
    for (size_t i = 0; i < self->program->stream_count; i++) {
        self->entries[i] = &leaf->entries[i];
        own.bytes += leaf->entries[i].ref.size;
    }
    ort_needs_clear(&self->needs);
    ORTHANT_TRY(ort_needs_add_leaf(&self->needs, &box, self->entries, err));
    own.pack_count = ort_needs_count(&self->needs);
    stretch *last = self->waiting.size ? (stretch *)(self->waiting.bytes + self->waiting.size) - 1 : NULL;
    if (last && last->bytes < STRETCH_BYTES && last->pack_count == own.pack_count &&
        (!own.pack_count ||
         memcmp((void *)packs_of(self, last), self->needs.packs.bytes, self->needs.packs.size) == 0)) {
        last->count++;
        last->bytes += own.bytes;
        return ORTHANT_OK;
    }
    for (size_t i = 0; i < own.pack_count; i++) ort_tape_want(ort_needs_at(&self->needs, i));
    ort_buffer_add(&self->packs, self->needs.packs.bytes, self->needs.packs.size);
    ort_buffer_add(&self->waiting, &own, sizeof own);
    return self->packs.failed || self->waiting.failed ? ort_no_memory(err) : ORTHANT_OK;
}

/* A read waits by itself for a pack that could not be tied to its leaf. */
static ort_status want_all(staging *self, ort_error *err) {
    size_t count = ort_unread_count(self->leaves);
    for (size_t i = 0; i < count; i++) ORTHANT_TRY(add_leaf(self, i, err));
    ort_needs_clear(&self->needs);
    if (count) ORTHANT_TRY(ort_needs_add_unpredictable(&self->needs, err));
    for (size_t i = 0; i < ort_needs_count(&self->needs); i++) ort_tape_want(ort_needs_at(&self->needs, i));
    return ort_program_start_recalls(self->program, err);
}

static bool is_ready(const staging *self, const stretch *some) {
    for (size_t i = 0; i < some->pack_count; i++)
        if (!ort_tape_is_ready(packs_of(self, some)[i])) return false;
    return true;
}

static void let_go_of(const staging *self, const stretch *some) {
    for (size_t i = 0; i < some->pack_count; i++) ort_tape_done(packs_of(self, some)[i]);
}

static ort_status choose_round(staging *self, ort_error *err) {
    stretch *all = (stretch *)self->waiting.bytes;
    size_t count = self->waiting.size / sizeof *all, left = 0;
    uint64_t bytes = 0;
    self->round.records.size = self->read.size = 0;
    for (const stretch *some = all; some < all + count; some++) {
        const ort_unread_leaf *first = ort_unread_at(self->leaves, some->first);
        if (first->code >= self->end) {
            let_go_of(self, some);
        } else if (bytes < ROUND_BYTES - STRETCH_BYTES && is_ready(self, some)) {
            ort_buffer_add(&self->round.records, first, some->count * ort_unread_size(self->leaves));
            ort_buffer_add(&self->read, some, sizeof *some);
            bytes += some->bytes;
        } else {
            all[left++] = *some;
        }
    }
    self->waiting.size = left * sizeof *all;
    return self->round.records.failed || self->read.failed ? ort_no_memory(err) : ORTHANT_OK;
}

/* A store gets all its streams in one call, since those that lie side by side can share a request. */
static void hint_round(staging *self) {
    const ort_program_stream *streams = self->program->streams;
    size_t count = self->program->stream_count;
    for (size_t first = 0, end; first < count; first = end) {
        self->refs.size = 0;
        for (end = first;
             end < count && (!ort_stream_is_walked(&streams[end]) || streams[end].store == streams[first].store);
             end++) {
            if (!ort_stream_is_walked(&streams[end]) || !ort_store_takes_hints(streams[end].store)) continue;
            for (size_t i = 0; i < ort_unread_count(&self->round); i++)
                ort_buffer_add(&self->refs, &ort_unread_at(&self->round, i)->entries[end].ref, sizeof(ort_ref));
        }
        if (self->refs.size)
            ort_prefetch(streams[first].store, (const ort_ref *)self->refs.bytes, self->refs.size / sizeof(ort_ref));
    }
}

static ort_status run(staging *self, ort_round_reader read, void *context, ort_error *err) {
    size_t words = ort_unread_size(self->leaves) / sizeof(uint64_t);
    if (!self->entries || !ort_sort_records(&self->leaves->records, &self->round.records, words, 0))
        return ort_no_memory(err);
    ORTHANT_TRY(want_all(self, err));
    while (self->waiting.size) {
        ORTHANT_TRY(ort_program_poll_recalls(self->program, err));
        ORTHANT_TRY(choose_round(self, err));
        hint_round(self);
        ORTHANT_TRY(self->read.size ? read(context, &self->round, &self->end, err) : ort_tape_nap(err));
        for (size_t i = 0; i < self->read.size / sizeof(stretch); i++) let_go_of(self, (stretch *)self->read.bytes + i);
    }
    return ORTHANT_OK;
}

ort_status ort_read_as_recalled(ort_unread *leaves, ort_round_reader read, void *context, ort_error *err) {
    const ort_program *program = leaves->program;
    staging self = {program,
                    leaves,
                    {program, {.budget = leaves->records.budget}},
                    {program},
                    (const ort_entry **)calloc(program->stream_count + 1, sizeof(void *)),
                    .end = UINT64_MAX};
    ort_status status = run(&self, read, context, err);
    ort_program_let_go(program);
    ort_needs_free(&self.needs);
    free((void *)self.entries);
    ort_buffer_free(&self.round.records);
    ort_buffer_free(&self.packs);
    ort_buffer_free(&self.waiting);
    ort_buffer_free(&self.read);
    ort_buffer_free(&self.refs);
    return status;
}
