#include "abstracts/definitions/changes.h"

#include <string.h>

#include "base/threads.h"
#include "dataset/variable_reader.h"
#include "prune/fingerprint.h"
#include "tree/page_cache.h"

enum { CACHE_BYTES = 1 << 20 };

/* ---- Variables */

typedef struct side {
    ort_page_cache pages;
    ort_variable_reader *reader;
    ort_buffer cells;
} side;

typedef struct comparison {
    const ort_layout *layout; /* of the earlier version */
    ort_dtype dtype;
    bool is_cut_alike;
    side sides[2];
    ort_strings strings;
    uint64_t first;
} comparison;

static ort_status have_same_entry(comparison *self, unsigned height, uint64_t code, bool *out, ort_error *err) {
    ort_entry entries[2];
    for (size_t i = 0; i < 2; i++) {
        if (height > self->sides[i].pages.height) return ORTHANT_OK;
        ORTHANT_TRY(ort_page_cache_find(&self->sides[i].pages, height, code, &entries[i], err));
    }
    *out = entries[0].ref.size == entries[1].ref.size && entries[0].ref.checksum == entries[1].ref.checksum &&
           entries[0].shared_levels == entries[1].shared_levels;
    return ORTHANT_OK;
}

static ort_status compare_cells(comparison *self, const ort_box *box, ort_error *err) {
    size_t bytes = box->cells * ort_dtype_size(self->dtype);
    bool has_states = ort_dtype_read_as(self->dtype) != ORTHANT_FLOAT;
    for (side *own = self->sides; own < self->sides + 2; own++) {
        uint8_t *cells = ort_buffer_reset(&own->cells, bytes + (has_states ? box->cells : 0));
        if (!cells) return ort_no_memory(err);
        ORTHANT_TRY(ort_variable_read(own->reader, box, self->dtype, cells, has_states ? cells + bytes : NULL, err));
    }
    if (memcmp(self->sides[0].cells.bytes, self->sides[1].cells.bytes, self->sides[0].cells.size) != 0)
        self->first = box->start[self->layout->growing];
    return ort_check_interrupt(err);
}

static ort_status compare_node(comparison *self, unsigned level, uint64_t code, ort_error *err) {
    ort_box box = ort_layout_box(self->layout, level, code);
    bool is_same = !box.cells || box.start[self->layout->growing] >= self->first;
    if (!is_same && self->is_cut_alike && level % ORTHANT_PAGE_LEVELS == 0)
        ORTHANT_TRY(have_same_entry(self, level / ORTHANT_PAGE_LEVELS, code, &is_same, err));
    if (is_same) return ORTHANT_OK;
    if (!level) return compare_cells(self, &box, err);
    ORTHANT_TRY(compare_node(self, level - 1, code, err));
    return compare_node(self, level - 1, code | (uint64_t)1 << (level - 1), err);
}

static bool only_grew(const ort_layout *before, const ort_layout *now) {
    bool same = before->dimensions == now->dimensions && before->growing == now->growing;
    for (unsigned d = 0; same && d < now->dimensions; d++)
        same = d == now->growing ? before->extent[d] <= now->extent[d] : before->extent[d] == now->extent[d];
    return same;
}

static bool are_cut_alike(const ort_layout *a, const ort_layout *b) {
    return a->split_count == b->split_count && memcmp(a->splits, b->splits, a->split_count) == 0 &&
           memcmp(a->leaf_shape, b->leaf_shape, a->dimensions * sizeof *a->leaf_shape) == 0;
}

uint64_t ort_first_changed_step(ort_scope *scope, ort_store *store, const ort_column *before, const ort_column *now) {
    const ort_layout *layout = &before->layout;
    if (!only_grew(layout, &now->layout)) return 0;
    uint64_t steps = layout->extent[layout->growing];
    comparison self = {layout, now->dtype, are_cut_alike(layout, &now->layout),
                       .first = steps < now->layout.extent[layout->growing] ? steps : ORTHANT_UNCHANGED};
    if (self.is_cut_alike && before->streams->digest == now->streams->digest) return self.first;
    if ((before->dtype == ORTHANT_DTYPE_STRING) != (now->dtype == ORTHANT_DTYPE_STRING) ||
        (ort_dtype_read_as(before->dtype) == ORTHANT_FLOAT && ort_dtype_read_as(now->dtype) != ORTHANT_FLOAT))
        return 0;
    ort_error *err = ort_scope_error(scope);
    ort_status status = ORTHANT_OK;
    for (size_t i = 0; i < 2 && status == ORTHANT_OK; i++) {
        const ort_column *column = i ? now : before;
        self.sides[i].pages = (ort_page_cache){store, &column->streams->root, ort_index_height(&column->layout),
                                               CACHE_BYTES, .reads_no_chunks = true};
        status = ort_variable_reader_open(store, column, &self.strings, CACHE_BYTES, &self.sides[i].reader, err);
    }
    if (status == ORTHANT_OK) status = compare_node(&self, ort_layout_levels(layout), 0, err);
    for (side *own = self.sides; own < self.sides + 2; own++) {
        ort_variable_reader_close(own->reader);
        ort_page_cache_free(&own->pages);
        ort_buffer_free(&own->cells);
    }
    ort_strings_free(&self.strings);
    ORTHANT_DO(scope, status);
    return self.first;
}

/* ---- Scripts */

typedef struct plans {
    const ort_program *programs[2];
    uint64_t hashes[2];
} plans;

static ort_status hash_plans(void *context, int thread, ort_error *err) {
    (void)thread;
    plans *self = context;
    for (size_t i = 0; i < 2; i++) {
        const ort_program *program = self->programs[i];
        ort_fingerprinter *prints = ort_fingerprinter_open(program);
        if (!prints) return ort_no_memory(err);
        for (const ort_sink *sink = program->sinks; sink < program->sinks + program->sink_count; sink++) {
            self->hashes[i] = ort_hash_mix(self->hashes[i], ort_fingerprint_plan(prints, sink->domain, NULL));
            for (size_t k = 0; k < sink->input_count; k++)
                self->hashes[i] =
                    ort_hash_mix(self->hashes[i], ort_fingerprint_plan(prints, sink->inputs[k].node, NULL));
        }
        ort_fingerprinter_close(prints);
    }
    return ORTHANT_OK;
}

/* Whether they do the same operations with the same constants, on streams of the same kinds. */
static bool have_same_plan(ort_scope *scope, const ort_program *before, const ort_program *now) {
    bool same = before->stream_count == now->stream_count && before->space.rank == now->space.rank &&
                only_grew(&before->space.layout, &now->space.layout);
    for (size_t i = 0; same && i < now->stream_count; i++) {
        const ort_program_stream *a = &before->streams[i], *b = &now->streams[i];
        same = a->source == b->source && a->type == b->type && !a->column == !b->column &&
               (!a->column || (a->store == b->store && a->column->facts.rank == b->column->facts.rank));
    }
    plans self = {{before, now}};
    if (same) ORTHANT_DO(scope, ort_run_threads(1, hash_plans, &self, ort_scope_error(scope)));
    return same && self.hashes[0] == self.hashes[1];
}

static uint64_t entry_at(const ort_along *along, ort_type type, uint64_t step) {
    if (!along->table) return step;
    ort_scalar value = ort_scalar_at(type, along->table, step);
    return type == ORTHANT_STR ? ort_string_hash(value.s) : (uint64_t)value.i;
}

/* The first step of the loop that a table affects: where its two versions differ, or where it holds an index of at
 * least `changed`. */
static uint64_t first_in_table(const ort_loop_space *space, int along, const ort_along *before, const ort_along *now,
                               ort_type type, uint64_t changed) {
    if (before->dimension != now->dimension) return 0;
    uint64_t steps = now->dimension < 0 ? 1 : space->layout.extent[now->dimension];
    for (uint64_t step = 0; step < steps; step++) {
        uint64_t entry = entry_at(now, type, step);
        bool has_changed = changed != ORTHANT_UNCHANGED && (int64_t)entry >= (int64_t)changed;
        if (has_changed || entry != entry_at(before, type, step))
            return along >= 0 && now->dimension == along ? step : 0;
    }
    return ORTHANT_UNCHANGED;
}

static uint64_t first_in_stream(ort_scope *scope, const ort_loop_space *space, int along,
                                const ort_program_stream *before, const ort_program_stream *now) {
    if (now->source == ORTHANT_FROM_AXIS)
        return first_in_table(space, along, before->along, now->along, now->type, ORTHANT_UNCHANGED);
    if (!now->column) return ORTHANT_UNCHANGED;
    uint64_t changed = ort_first_changed_step(scope, now->store, before->column, now->column),
             first = ORTHANT_UNCHANGED;
    if (now->source == ORTHANT_FROM_ANYWHERE || !now->column->facts.rank)
        return changed == ORTHANT_UNCHANGED ? first : 0;
    for (unsigned d = 0; d < now->column->facts.rank; d++) {
        uint64_t step = first_in_table(space, along, &before->along[d], &now->along[d], ORTHANT_INT,
                                       d == now->column->layout.growing ? changed : ORTHANT_UNCHANGED);
        first = ORTHANT_MIN(first, step);
    }
    return first;
}

uint64_t ort_first_changed_value(ort_scope *scope, const ort_program *before, const ort_program *now, int along) {
    if (!have_same_plan(scope, before, now)) return 0;
    const ort_layout *layout = &before->space.layout;
    uint64_t first = ORTHANT_UNCHANGED;
    if (layout->extent[layout->growing] < now->space.layout.extent[layout->growing]) {
        if ((int)layout->growing != along) return 0;
        first = layout->extent[along];
    }
    for (size_t i = 0; i < now->stream_count && first; i++) {
        uint64_t step = first_in_stream(scope, &before->space, along, &before->streams[i], &now->streams[i]);
        first = ORTHANT_MIN(first, step);
    }
    return first;
}
