#include "abstracts/regions/frontier.h"

#include <stdlib.h>
#include <string.h>

#include "result/connect.h"

typedef struct frontier_run {
    uint64_t position, length, region;
} frontier_run;

struct ort_region_frontier {
    ort_buffer *regions; /* ort_kept_region, in the order of by_contents */
    ort_buffer *runs;    /* frontier_run, by position */
};

/* Numbers the regions of a frontier, whatever their order in the table. Equal ones can stand for one another. */
static int by_contents(const void *first, const void *second) {
    const ort_kept_region *a = first, *b = second;
    if (a->cells != b->cells) return a->cells < b->cells ? -1 : 1;
    if (a->certainty_high != b->certainty_high) return a->certainty_high < b->certainty_high ? -1 : 1;
    for (unsigned d = 0; d < ORTHANT_MAX_DIMENSIONS; d++) {
        if (a->start[d] != b->start[d]) return a->start[d] < b->start[d] ? -1 : 1;
        if (a->steps[d] != b->steps[d]) return a->steps[d] < b->steps[d] ? -1 : 1;
    }
    return 0;
}

static void add(ort_scope *scope, ort_buffer *list, const void *item, size_t size) {
    memcpy(ort_trap_memory(&scope->trap, ort_buffer_extend(list, size)), item, size);
}

uint64_t ort_cells_after(const ort_layout *layout, int d) {
    uint64_t stride = 1;
    for (unsigned inner = (unsigned)d + 1; inner < layout->dimensions; inner++) stride *= layout->extent[inner];
    return stride;
}

ort_region_frontier *ort_frontier_resume(ort_scope *scope, ort_cursor bytes, int d, uint64_t steps,
                                         ort_region_list *list, ort_scores *scores) {
    ort_region_frontier *self = ort_scope_zeroed(scope, 1, sizeof *self);
    *self = (ort_region_frontier){ort_scope_buffer(scope), ort_scope_buffer(scope)};
    ort_kept_region *all = ort_regions_of(list);
    size_t finished = 0, open = 0;
    for (size_t i = 0; i < ort_region_count(list); i++)
        if (ort_region_reaches(&all[i], d, steps)) add(scope, self->regions, &all[i], sizeof *all), open++;
        else all[finished++] = all[i];
    list->regions->size = finished * sizeof *all;
    if (open) qsort(self->regions->bytes, open, sizeof *all, by_contents);

    const ort_layout *layout = &list->space->layout;
    uint64_t stride = ort_cells_after(layout, d), cells = ort_layout_whole(layout).cells / layout->extent[d];
    uint64_t width = (unsigned)d + 1 < layout->dimensions ? layout->extent[layout->dimensions - 1] : 1;
    for (uint64_t end = 0; bytes.left;) {
        uint64_t gap = ort_cursor_varint(&bytes), cell = end + gap;
        frontier_run run = {(cell / stride * layout->extent[d] + steps - 1) * stride + cell % stride};
        run.length = ort_cursor_varint(&bytes);
        run.region = ort_cursor_varint(&bytes);
        if (bytes.failed || gap >= cells - end || run.length - 1 >= width - cell % width || run.region >= open)
            return NULL;
        end = cell + run.length;
        add(scope, self->runs, &run, sizeof run);
        add(scope, &scores->stretches, &(ort_stretch){run.position, run.length}, sizeof(ort_stretch));
    }
    return self;
}

/* For two regions that share a cell. Along a longitude, each is an arc, and one starts within the other. */
static void absorb(const ort_loop_space *space, ort_kept_region *into, const ort_kept_region *other) {
    into->cells += other->cells;
    into->sure_cells += other->sure_cells;
    into->certainty_low = ORTHANT_MAX(into->certainty_low, other->certainty_low);
    into->certainty_high = ORTHANT_MAX(into->certainty_high, other->certainty_high);
    for (unsigned d = 0; d < space->rank; d++) {
        uint64_t all = space->layout.extent[d];
        bool starts_within = (other->start[d] + all - into->start[d]) % all < into->steps[d];
        const ort_kept_region *first = starts_within ? into : other, *second = starts_within ? other : into;
        uint64_t steps =
            ORTHANT_MAX(first->steps[d], (second->start[d] + all - first->start[d]) % all + second->steps[d]);
        into->start[d] = steps < all ? first->start[d] : 0;
        into->steps[d] = ORTHANT_MIN(steps, all);
    }
}

/* The regions of the scores, followed by the earlier frontier's, as sets that are joined. */
typedef struct joining {
    const ort_scores *scores;
    ort_kept_region *regions;
    size_t *parents;
    size_t *numbers; /* in `regions`, of each connected one */
} joining;

static size_t root_of(const joining *self, size_t i) {
    while (self->parents[i] != i) i = self->parents[i] = self->parents[self->parents[i]];
    return i;
}

/* One that has joined another across the seam has no cells, and that one's number as its first bound. */
static size_t region_of(const joining *self, size_t stretch) {
    const ort_region *connected = (const ort_region *)self->scores->connected.bytes;
    size_t number = ((const size_t *)self->scores->spare.bytes)[stretch];
    while (!connected[number].cells) number = connected[number].low[0];
    return root_of(self, self->numbers[number]);
}

/* The frontier's cells are in the regions on both sides, and must count once. */
static void join_earlier(const joining *self, const ort_buffer *runs, size_t first_earlier) {
    const ort_stretch *stretches = (const ort_stretch *)self->scores->stretches.bytes;
    size_t stretch = 0;
    for (size_t i = 0; i < runs->size / sizeof(frontier_run); i++) {
        const frontier_run *run = (const frontier_run *)runs->bytes + i;
        while (stretches[stretch].position < run->position) stretch++;
        size_t later = region_of(self, stretch), earlier = root_of(self, first_earlier + run->region);
        if (later != earlier) absorb(self->scores->space, &self->regions[later], &self->regions[earlier]);
        self->parents[earlier] = later;
        self->regions[later].cells -= run->length;
    }
}

typedef struct open_region {
    ort_kept_region region;
    size_t number;
} open_region;

static void write_frontier(ort_scope *scope, const joining *self, size_t count, int d, ort_buffer *out) {
    const ort_layout *layout = &self->scores->space->layout;
    uint64_t steps = layout->extent[d], stride = ort_cells_after(layout, d), end = 0;
    ort_buffer *open = ort_scope_buffer(scope);
    for (size_t i = 0; i < count; i++)
        if (self->parents[i] == i && ort_region_reaches(&self->regions[i], d, steps))
            add(scope, open, &(open_region){self->regions[i], i}, sizeof(open_region));
    size_t open_count = open->size / sizeof(open_region), *ranks = ort_scope_zeroed(scope, count, sizeof *ranks);
    if (open_count) qsort(open->bytes, open_count, sizeof(open_region), by_contents);
    for (size_t rank = 0; rank < open_count; rank++) ranks[((const open_region *)open->bytes)[rank].number] = rank;

    const ort_stretch *stretches = (const ort_stretch *)self->scores->stretches.bytes;
    for (size_t i = 0; i < self->scores->stretches.size / sizeof *stretches; i++) {
        uint64_t last = stretches[i].position + stretches[i].length - 1;
        if (last / stride % steps != steps - 1) continue;
        uint64_t length = (unsigned)d + 1 < layout->dimensions ? stretches[i].length : 1;
        uint64_t cell = last / stride / steps * stride + last % stride + 1 - length;
        ort_buffer_add_varint(out, cell - end);
        ort_buffer_add_varint(out, length);
        ort_buffer_add_varint(out, ranks[region_of(self, i)]);
        end = cell + length;
    }
}

void ort_frontier_connect(ort_scope *scope, const ort_region_frontier *earlier, int d, ort_scores *scores,
                          ort_region_list *list, ort_buffer *out) {
    size_t finished = ort_region_count(list);
    ort_scores_connect(scope, scores, list);
    size_t first_earlier = ort_region_count(list) - finished, connected = scores->connected.size / sizeof(ort_region);
    if (earlier && earlier->regions->size) add(scope, list->regions, earlier->regions->bytes, earlier->regions->size);
    size_t count = ort_region_count(list) - finished;
    if (!count) return;
    joining self = {scores, ort_regions_of(list) + finished, ort_scope_zeroed(scope, count, sizeof(size_t)),
                    ort_scope_zeroed(scope, connected, sizeof(size_t))};
    for (size_t i = 0; i < count; i++) self.parents[i] = i;
    for (size_t i = 0, number = 0; i < connected; i++)
        if (((const ort_region *)scores->connected.bytes)[i].cells) self.numbers[i] = number++;
    if (earlier) join_earlier(&self, earlier->runs, first_earlier);
    write_frontier(scope, &self, count, d, out);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (self.parents[i] == i) self.regions[kept++] = self.regions[i];
    list->regions->size = (finished + kept) * sizeof *self.regions;
}
