#include "reorganize/trace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "dataset/variable_reader.h"
#include "exec/prepared.h"
#include "prune/walk.h"

enum { POINTS = 1 << 14, TRIALS = 48, TRIAL_MEMORY = 32 << 20 };

/* One stream's cells in the current leaf, so that a part of that can be given an abstract of its own. */
typedef struct opened {
    ort_variable_reader *reader; /* NULL for lists, whose parts keep the leaf's abstract */
    ort_values values;
    ort_entry part;
} opened;

typedef struct tracing {
    ort_scope *scope;
    ort_demand *loop;
    const ort_program *program;
    bool has_lattice;
    ort_walk walk;
    ort_run run;
    double leaves, cells, *bytes; /* that are read; the last for each need */
    double passed, next_point;    /* leaves, in the second walk */
    uint64_t random;
    const ort_box *leaf;
    opened *streams;
    const ort_entry **entries;
    ort_buffer *cut, *cut_states, *points, *trials;
} tracing;

static void release(void *thing) {
    tracing *self = thing;
    for (size_t i = 0; i < self->program->stream_count; i++) ort_variable_reader_close(self->streams[i].reader);
    ort_walk_free(&self->walk);
    ort_run_free(&self->run);
}

/* Abstracts answer for a group only while a leaf lies within it, which another layout may change. */
static bool matters(const tracing *self) {
    ort_pruner *pruner = self->loop->pruner;
    return self->has_lattice ? ort_prune_reach(pruner) != ORTHANT_NEVER : ort_must_read(pruner);
}

static void walk(tracing *self, void (*visit)(tracing *)) {
    ort_error *err = ort_scope_error(self->scope);
    ort_walk_free(&self->walk);
    ORTHANT_DO(self->scope, ort_walk_init(&self->walk, self->program, NULL, 1, err));
    do {
        ORTHANT_DO(self->scope, ort_check_interrupt(err));
        ORTHANT_DO(self->scope, ort_walk_next(&self->walk, self->loop->pruner, &self->run, err));
        for (size_t i = 0; i < self->run.count; i++) {
            if (!(self->leaf = &self->run.boxes[i])->cells) continue;
            ort_run_enter(&self->run, i, self->loop->pruner);
            if (matters(self)) visit(self);
        }
    } while (self->run.count);
}

static void add_up(tracing *self) {
    self->leaves += (double)self->leaf->leaves;
    self->cells += (double)self->leaf->cells;
    for (size_t i = 0; i < self->loop->need_count; i++) {
        const ort_abstract *abstract = &self->run.view[self->loop->needs[i].stream]->abstract;
        /* A chunk may be shared with other leaves. */
        self->bytes[i] +=
            (double)abstract->bytes * fmin((double)self->leaf->cells / fmax((double)abstract->rows, 1), 1);
    }
}

static ort_abstract abstract_of_part(tracing *self, const ort_values *values, const ort_box *part) {
    ort_cells cut = {self->loop->layout->dimensions, *part, values->dtype,
                     ort_buffer_reset(self->cut, part->cells * ort_dtype_size(values->dtype)),
                     values->states ? ort_buffer_reset(self->cut_states, part->cells) : NULL};
    ORTHANT_DO(self->scope, ort_buffer_status(self->cut, ort_scope_error(self->scope)));
    ORTHANT_DO(self->scope, ort_buffer_status(self->cut_states, ort_scope_error(self->scope)));
    ort_cells_copy(&cut, part, values, self->leaf);
    ort_abstract abstract = ort_abstract_of(&(ort_values){cut.dtype, part->cells, cut.data, cut.states});
    abstract.rows = part->cells;
    return abstract;
}

static bool part_matters(tracing *self, const ort_box *part) {
    for (size_t i = 0; i < self->program->stream_count; i++) {
        opened *stream = &self->streams[i];
        self->entries[i] = stream->values.count ? &stream->part : self->run.view[i];
        if (stream->values.count) stream->part.abstract = abstract_of_part(self, &stream->values, part);
    }
    ort_pruner_enter(self->loop->pruner, &(ort_orthant){*part, self->entries, part->cells});
    return matters(self);
}

/* Each point goes to one of the halves that matter, until it is in a cell, or on the edge that makes a part matter. */
static void scatter(tracing *self, const ort_box *part, size_t count) {
    if (!count) return;
    unsigned dimensions = self->loop->layout->dimensions, longest = 0;
    for (unsigned d = 1; d < dimensions; d++)
        if (part->size[d] > part->size[longest]) longest = d;
    ort_box halves[2] = {*part, *part};
    halves[1].start[longest] += halves[0].size[longest] /= 2;
    halves[1].size[longest] -= halves[0].size[longest];
    bool open[2];
    for (int i = 0; i < 2; i++) {
        halves[i] = ort_box_intersect(dimensions, &halves[i], part);
        open[i] = part->cells > 1 && part_matters(self, &halves[i]);
    }
    double first_share = !open[0] ? 0 : !open[1] ? 1 : (double)halves[0].cells / (double)part->cells;
    size_t in_first = 0;
    for (size_t i = 0; i < count; i++) in_first += ort_draw(&self->random) < first_share;
    if (open[0] || open[1]) {
        scatter(self, &halves[0], in_first);
        scatter(self, &halves[1], count - in_first);
        return;
    }
    for (size_t i = 0; i < count; i++)
        for (unsigned d = 0; d < dimensions; d++) ort_buffer_add_u64(self->points, part->start[d] + part->size[d] / 2);
}

static double gap_between_points(tracing *self) { return -log1p(-ort_draw(&self->random)) * self->leaves / POINTS; }

static void sample(tracing *self) {
    double before = self->passed;
    self->passed += (double)self->leaf->leaves;
    if (self->leaf->leaves == 1 && floor(self->passed * TRIALS / self->leaves) > floor(before * TRIALS / self->leaves))
        ort_buffer_add(self->trials, self->leaf, sizeof *self->leaf);
    size_t count = 0;
    for (; self->next_point < self->passed; count++) self->next_point += gap_between_points(self);
    for (size_t i = 0; count && i < self->program->stream_count; i++) {
        opened *stream = &self->streams[i];
        stream->values.count = 0;
        if (stream->reader && self->run.view[i]->ref.size && ort_must_read(self->loop->pruner))
            ORTHANT_DO(self->scope, ort_variable_leaf_at(stream->reader, self->run.view[i], self->leaf, &stream->values,
                                                         ort_scope_error(self->scope)));
    }
    scatter(self, self->leaf, count);
}

static void open_streams(tracing *self) {
    ort_strings *pool = ort_scope_strings(self->scope);
    for (size_t i = 0; self->loop->prunes_by_values && i < self->program->stream_count; i++) {
        const ort_program_stream *stream = &self->program->streams[i];
        if (!ort_stream_is_walked(stream) || stream->column->depth || stream->type == ORTHANT_STR) continue;
        ort_column *column = ort_scope_copy(self->scope, stream->column, sizeof *column);
        column->layout = *self->loop->layout;
        ORTHANT_DO(self->scope, ort_variable_reader_open(stream->store, column, pool, 0, &self->streams[i].reader,
                                                         ort_scope_error(self->scope)));
    }
}

/* Stands in for one stream's store, and notes whether a chunk was asked for. */
typedef struct witness {
    ort_store store;
    ort_store *real;
    bool was_asked;
} witness;

static ort_status witness_ranges(ort_store *store, const char *key, const ort_range *ranges, size_t count,
                                 ort_error *err) {
    witness *self = (witness *)store;
    self->was_asked |= strstr(key, ".pack") != NULL;
    return ort_store_get_ranges(self->real, key, ranges, count, err);
}

/* A chunk is decoded only if some row needs it, which no abstract foretells. */
static void try_out(tracing *self, ort_dataset *dataset, const ort_anticipated *query) {
    static const ort_store_calls calls = {.get_ranges = witness_ranges};
    ort_scope *scope = self->scope;
    ort_error *err = ort_scope_error(scope);
    ort_query_options options = query->options;
    options.on_warning = NULL;
    options.threads = 1;
    options.memory = TRIAL_MEMORY;
    ort_prepared *prepared = ort_scope_prepare(scope, dataset, query->text, ORTHANT_GOAL_RESULTS, &options);
    size_t count = self->loop->need_count, trials = self->trials->size / sizeof(ort_box);
    witness *witnesses = ort_scope_zeroed(scope, count, sizeof *witnesses);
    for (size_t i = 0; i < count; i++) {
        witnesses[i] = (witness){{&calls, dataset->store->location}, dataset->store};
        ort_last_pass(prepared)->program->streams[self->loop->needs[i].stream].store = &witnesses[i].store;
        self->loop->needs[i].share = 0;
    }
    for (const ort_box *leaf = (ort_box *)self->trials->bytes; leaf < (ort_box *)self->trials->bytes + trials; leaf++) {
        ort_status status = ort_prepared_run(prepared, &(ort_task){&options, leaf}, NULL, err);
        if (status != ORTHANT_BAD_DATA) ORTHANT_DO(scope, status); /* a row that it fails on is the query's affair */
        for (size_t i = 0; i < count; i++) {
            self->loop->needs[i].share += witnesses[i].was_asked / (double)trials;
            witnesses[i].was_asked = false;
        }
    }
}

void ort_trace(ort_scope *scope, ort_dataset *dataset, const ort_anticipated *query, ort_demand *loop) {
    if (!loop->need_count) return;
    const ort_program *program = loop->pruner->program;
    tracing *self = ort_scope_zeroed(scope, 1, sizeof *self);
    *self = (tracing){scope,
                      loop,
                      program,
                      .bytes = ort_scope_zeroed(scope, loop->need_count, sizeof(double)),
                      .streams = ort_scope_zeroed(scope, program->stream_count, sizeof(opened)),
                      .entries = ort_scope_zeroed(scope, program->stream_count, sizeof(ort_entry *)),
                      .cut = ort_scope_buffer(scope),
                      .cut_states = ort_scope_buffer(scope),
                      .points = ort_scope_buffer(scope),
                      .trials = ort_scope_buffer(scope)};
    ort_scope_defer(scope, release, self);
    for (size_t i = 0; i < program->result_count; i++) self->has_lattice |= program->results[i].lattice != NULL;
    ORTHANT_DO(scope, ort_run_init(&self->run, program, ort_scope_error(scope)));
    walk(self, add_up);
    if (self->leaves == 0) return;
    for (size_t i = 0; i < loop->need_count; i++) loop->needs[i].cell_bytes = self->bytes[i] / self->cells;
    open_streams(self);
    self->next_point = gap_between_points(self);
    walk(self, sample);
    ORTHANT_DO(scope, ort_buffer_status(self->points, ort_scope_error(scope)));
    ORTHANT_DO(scope, ort_buffer_status(self->trials, ort_scope_error(scope)));
    loop->points = (const uint64_t *)self->points->bytes;
    loop->point_count = self->points->size / sizeof(uint64_t) / loop->layout->dimensions;
    if (loop->need_count > 1 && loop->prunes_by_values && self->trials->size) try_out(self, dataset, query);
}
