/* spells. A thread keeps the pieces of runs that it meets, and the pieces join once they are sorted. */
#include <string.h>

#include "result/kinds.h"

enum { OPEN_PIECES = 1 << 16 };

/* A place numbers the cells line by line along the spells' dimension, with an unused place between lines. */
typedef struct piece {
    uint64_t place, length, group;
} piece;

typedef struct spells {
    int64_t count, longest, cells;
} spells;

static size_t cell_size(const ort_result_spec *spec) {
    (void)spec;
    return sizeof(spells);
}

/* `recent` holds, for some lines, the number of the piece that the next leaf may lengthen. */
static void add(ort_tally *tally, size_t n, const uint32_t *groups, const ort_vector *inputs) {
    const ort_layout *layout = &tally->spec->space->layout;
    const uint64_t *positions = inputs->data;
    uint64_t steps = layout->extent[tally->spec->along], inner = 1;
    for (unsigned d = tally->spec->along + 1; d < layout->dimensions; d++) inner *= layout->extent[d];
    if (!tally->recent.size) ort_buffer_fill(&tally->recent, 0, OPEN_PIECES * sizeof(size_t));
    size_t *open = ort_trap_memory(tally->trap, tally->recent.bytes), count = tally->records.size / sizeof(piece);
    piece *pieces =
        (piece *)ort_trap_memory(tally->trap, ort_buffer_extend(&tally->records, n * sizeof *pieces)) - count;
    /* The cells of a layer, which lie at one step of the spells' dimension, are on lines that follow one another. */
    uint64_t layer = 0, first_line = 0, step = 0;
    for (size_t i = 0; i < n; i++) {
        if (positions[i] - layer >= inner) {
            uint64_t above = positions[i] / inner;
            layer = above * inner, first_line = above / steps * inner, step = above % steps;
        }
        uint64_t line = first_line + positions[i] - layer;
        piece next = {line * (steps + 1) + step, 1, groups ? groups[i] : 0};
        size_t *last = &open[line % OPEN_PIECES];
        if (*last < count && pieces[*last].place + pieces[*last].length == next.place &&
            pieces[*last].group == next.group)
            pieces[*last].length++;
        else pieces[ *last = count++] = next;
    }
    tally->records.size = count * sizeof *pieces;
}

static void merge(ort_tally *into, ort_tally *other, const uint32_t *renumbered) {
    piece *pieces = (piece *)other->records.bytes;
    for (size_t i = 0; renumbered && i < other->records.size / sizeof *pieces; i++)
        pieces[i].group = renumbered[pieces[i].group];
    ort_merge_records(into, other, renumbered);
}

/* A gap in time ends a spell. */
static void count_run(const ort_result_spec *spec, piece run, spells *cell) {
    const uint32_t *run_ends = spec->space->dimensions[spec->along].run_ends;
    uint64_t steps = spec->space->layout.extent[spec->along], step = run_ends ? run.place % (steps + 1) : 0;
    for (uint64_t end = step + run.length, length; step < end; step += length) {
        length = (run_ends && step < steps ? ORTHANT_MIN(run_ends[step], end) : end) - step;
        if (length >= spec->min_length)
            *cell =
                (spells){cell->count + 1, ORTHANT_MAX(cell->longest, (int64_t)length), cell->cells + (int64_t)length};
    }
}

/* Pieces overlap where several calls reached one cell. */
static void count_spells(ort_tally *tally) {
    enum { WORDS = sizeof(piece) / sizeof(uint64_t) };
    ort_sort_by_word(tally, &tally->records, WORDS, offsetof(piece, place) / sizeof(uint64_t));
    ort_sort_by_word(tally, &tally->records, WORDS, offsetof(piece, group) / sizeof(uint64_t));
    const piece *pieces = (const piece *)tally->records.bytes;
    for (size_t i = 0, count = tally->records.size / sizeof *pieces; i < count;) {
        piece run = pieces[i];
        for (; i < count && pieces[i].group == run.group && pieces[i].place <= run.place + run.length; i++)
            run.length = ORTHANT_MAX(run.length, pieces[i].place + pieces[i].length - run.place);
        count_run(tally->spec, run, ort_cell(tally, run.group));
    }
}

static void finish(const ort_finishing *job) {
    count_spells(job->tally);
    ort_scalar *count = ort_add_scalars(job, "count", ORTHANT_INT),
               *longest = ort_add_scalars(job, "longest", ORTHANT_INT),
               *cells = ort_add_scalars(job, "cells", ORTHANT_INT);
    for (size_t i = 0; i < job->result->group_count; i++) {
        const spells *cell = ort_cell(job->tally, job->order[i]);
        count[i].i = cell->count;
        longest[i].i = cell->longest;
        cells[i].i = cell->cells;
    }
}

static bool has_sound_records(const ort_tally *arrived) {
    const ort_layout *layout = &arrived->spec->space->layout;
    const piece *pieces = (const piece *)arrived->records.bytes;
    uint64_t steps = layout->extent[arrived->spec->along], most_places = 2 * ort_layout_whole(layout).cells;
    for (size_t i = 0; i < arrived->records.size / sizeof *pieces; i++)
        if (pieces[i].group >= arrived->groups.count || pieces[i].place >= most_places || pieces[i].length - 1 >= steps)
            return false;
    return arrived->records.size % sizeof *pieces == 0;
}

const ort_tally_kind ort_spells_kind = {cell_size, add, NULL, merge, finish, .has_sound_records = has_sound_records};
