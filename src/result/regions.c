/* regions. A thread keeps the stretches of cells that it meets, and they are connected at the end. */
#include <math.h>
#include <string.h>

#include "result/connect.h"
#include "result/kinds.h"

/* If several calls may reach a cell, each cell is a stretch of its own, so that it can count once. */
static void add(ort_tally *tally, size_t n, const uint32_t *groups, const ort_vector *inputs) {
    (void)groups;
    const double *x = inputs[0].data;
    const uint64_t *positions = inputs[1].data;
    uint64_t run_end = 0;
    ort_stretch *last = NULL;
    for (size_t i = 0; i < n; i++) {
        if (x[i] != x[i]) continue;
        size_t next = i + 1;
        while (next < n && positions[next] == positions[i] && x[next] != x[next]) next++;
        if (next < n && positions[next] == positions[i]) continue; /* in a loop, the last turn holds */
        if (last && !tally->spec->repeats && last->position + last->length == positions[i] && positions[i] < run_end) {
            *last = (ort_stretch){last->position, last->length + 1, ORTHANT_MIN(last->min, x[i]),
                                  ORTHANT_MAX(last->max, x[i]), last->sum + x[i]};
            continue;
        }
        last = ort_trap_memory(tally->trap, ort_buffer_extend(&tally->records, sizeof *last));
        *last = (ort_stretch){positions[i], 1, x[i], x[i], x[i]};
        run_end = ort_end_of_run(tally->spec->space, positions[i]);
    }
}

static void find_regions(ort_tally *tally, ort_buffer *regions) {
    ort_sort_by_word(tally, &tally->records, sizeof(ort_stretch) / sizeof(uint64_t), 0);
    ort_stretch *stretches = (ort_stretch *)tally->records.bytes;
    size_t all = tally->records.size / sizeof *stretches, count = 0;
    for (size_t i = 0; i < all; i++)
        if (i + 1 == all || stretches[i + 1].position != stretches[i].position) stretches[count++] = stretches[i];
    size_t *parents = ort_trap_memory(tally->trap, ort_buffer_reset(&tally->scratch, count * sizeof *parents));
    ort_connect(tally->spec->space, stretches, count, parents, regions, tally->trap);
}

typedef struct ranked {
    uint64_t smallness, region;
} ranked;

static size_t rank_regions(ort_tally *tally, const ort_buffer *regions) {
    size_t all = regions->size / sizeof(ort_region), count = 0;
    ranked *order = ort_trap_memory(tally->trap, ort_buffer_reset(&tally->records, all * sizeof *order));
    for (size_t i = 0; i < all; i++) {
        order[count] = (ranked){~((const ort_region *)regions->bytes)[i].cells, i};
        count += order[count].smallness != UINT64_MAX;
    }
    tally->records.size = count * sizeof *order;
    ort_sort_by_word(tally, &tally->records, sizeof *order / sizeof(uint64_t), 0);
    return count;
}

static ort_array *add_column(const ort_finishing *job, const char *name, ort_type type, const int64_t *offsets) {
    ort_array *column = ort_add_field(job, name, type, (size_t)offsets[1]);
    column->is_column = true;
    column->levels[column->depth++].offsets = offsets;
    return column;
}

static void add_bounds(const ort_finishing *job, unsigned d, const ort_region *regions, const ranked *order,
                       const int64_t *offsets) {
    const ort_loop_space *space = job->tally->spec->space;
    const ort_loop_dimension *along = &space->dimensions[d];
    const ort_scalar *values = along->values;
    for (int upper = 0; upper < 2; upper++) {
        char *name = ort_finishing_memory(job, strlen(along->name) + sizeof "_high");
        stpcpy(stpcpy(name, along->name), upper ? "_high" : "_low");
        ort_array *column = add_column(job, name, along->type, offsets);
        column->is_time = along->clock != NULL;
        if (along->clock) column->calendar = along->clock->calendar;
        for (int64_t i = 0; i < offsets[1]; i++) {
            uint64_t step = upper != along->falls ? regions[order[i].region].high[d] : regions[order[i].region].low[d];
            ((ort_scalar *)column->data)[i] = values ? values[step] : (ort_scalar){.i = (int64_t)step};
        }
    }
}

static void finish(const ort_finishing *job) {
    ort_tally *tally = job->tally;
    find_regions(tally, &tally->recent);
    int64_t *offsets = ort_finishing_memory(job, 2 * sizeof *offsets);
    offsets[1] = (int64_t)rank_regions(tally, &tally->recent);
    const ort_region *regions = (const ort_region *)tally->recent.bytes;
    const ranked *order = (const ranked *)tally->records.bytes;
    int64_t *cells = (int64_t *)add_column(job, "cells", ORTHANT_INT, offsets)->data;
    double *min = (double *)add_column(job, "min", ORTHANT_FLOAT, offsets)->data,
           *max = (double *)add_column(job, "max", ORTHANT_FLOAT, offsets)->data;
    double *mean = (double *)add_column(job, "mean", ORTHANT_FLOAT, offsets)->data;
    for (int64_t i = 0; i < offsets[1]; i++) {
        const ort_region *region = &regions[order[i].region];
        cells[i] = (int64_t)region->cells;
        min[i] = region->min + 0.0;
        max[i] = region->max + 0.0;
        mean[i] = region->sum / (double)region->cells;
    }
    for (unsigned d = 0; d < tally->spec->space->rank; d++) add_bounds(job, d, regions, order, offsets);
}

static bool has_sound_records(const ort_tally *arrived) {
    const ort_layout *layout = &arrived->spec->space->layout;
    const ort_stretch *stretches = (const ort_stretch *)arrived->records.bytes;
    uint64_t width = layout->extent[layout->dimensions - 1], cells = ort_layout_whole(layout).cells;
    for (size_t i = 0; i < arrived->records.size / sizeof *stretches; i++)
        if (stretches[i].position >= cells || stretches[i].length - 1 >= width - stretches[i].position % width)
            return false;
    return arrived->records.size % sizeof *stretches == 0;
}

const ort_tally_kind ort_regions_kind = {ort_no_cell,       add,    NULL,
                                         ort_merge_records, finish, .has_sound_records = has_sound_records};
