/* Union-find, in which a set's root is its first member. Regions are first found as if the grid had no seam, so that
 * each has plain bounds, and those that meet across it are joined afterwards. */
#include "result/connect.h"

#include <math.h>

typedef struct linking {
    const ort_layout *layout;
    const ort_stretch *stretches;
    size_t count, *parents;
    ort_region *regions; /* once the seam is being closed; `parents` then holds each stretch's region */
    int seam;
} linking;

static size_t root_of(size_t *parents, size_t i) {
    while (parents[i] != i) i = parents[i] = parents[parents[i]];
    return i;
}

static void absorb(unsigned dimensions, ort_region *into, const ort_region *other) {
    into->cells += other->cells;
    into->min = fmin(into->min, other->min);
    into->max = fmax(into->max, other->max);
    into->sum += other->sum;
    for (unsigned d = 0; d < dimensions; d++) {
        into->low[d] = ORTHANT_MIN(into->low[d], other->low[d]);
        into->high[d] = ORTHANT_MAX(into->high[d], other->high[d]);
    }
}

/* A region that has joined another keeps that one's number in place of its first bound. */
static ort_region *survivor(const linking *job, size_t stretch) {
    size_t *number = &job->parents[stretch], last = *number;
    while (!job->regions[last].cells) last = job->regions[last].low[0];
    if (last != *number) job->regions[*number].low[0] = last;
    return &job->regions[*number = last];
}

/* A region at the seam covers the steps up to `head`, and those from `tail`. */
static void find_reach(const ort_region *region, int d, uint64_t steps, int64_t *head, int64_t *tail) {
    bool across = region->low[d] > region->high[d];
    if (across || !region->low[d]) *head = ORTHANT_MAX(*head, (int64_t)region->high[d]);
    if (across || region->high[d] == steps - 1) *tail = ORTHANT_MIN(*tail, (int64_t)region->low[d]);
}

static void join_across_seam(const linking *job, ort_region *a, ort_region *b) {
    if (a == b) return;
    ort_region *first = ORTHANT_MIN(a, b), *second = ORTHANT_MAX(a, b);
    uint64_t steps = job->layout->extent[job->seam];
    int64_t head = -1, tail = (int64_t)steps;
    find_reach(a, job->seam, steps, &head, &tail);
    find_reach(b, job->seam, steps, &head, &tail);
    absorb(job->layout->dimensions, first, second);
    if (head + 1 < tail) first->low[job->seam] = (uint64_t)tail, first->high[job->seam] = (uint64_t)head;
    else first->low[job->seam] = 0, first->high[job->seam] = steps - 1;
    *second = (ort_region){.low = {(uint64_t)(first - job->regions)}};
}

static void link_pair(const linking *job, size_t a, size_t b) {
    if (job->regions) {
        join_across_seam(job, survivor(job, a), survivor(job, b));
        return;
    }
    a = root_of(job->parents, a);
    b = root_of(job->parents, b);
    job->parents[ORTHANT_MAX(a, b)] = ORTHANT_MIN(a, b);
}

/* Links each cell to the one that is `jump` steps further along `d`, unless a gap in time lies between them. */
static void link_along(const linking *job, unsigned d, uint64_t jump, const uint32_t *run_ends) {
    const ort_stretch *all = job->stretches;
    uint64_t stride = 1, steps = job->layout->extent[d];
    for (unsigned inner = d + 1; inner < job->layout->dimensions; inner++) stride *= job->layout->extent[inner];
    /* A block runs once along `d`, and its first `linked` cells have such a neighbour. */
    uint64_t block = 0, linked = (steps - jump) * stride;
    for (size_t i = 0, ahead = 0; i < job->count; i++) {
        if (all[i].position - block >= steps * stride) block = all[i].position - all[i].position % (steps * stride);
        if (all[i].position - block >= linked) continue;
        if (run_ends) {
            uint64_t step = (all[i].position + all[i].length - 1 - block) / stride;
            if (run_ends[step] == step + 1) continue;
        }
        uint64_t length = ORTHANT_MIN(all[i].length, block + linked - all[i].position);
        uint64_t start = all[i].position + jump * stride;
        while (ahead < job->count && all[ahead].position + all[ahead].length <= start) ahead++;
        for (size_t other = ahead; other < job->count && all[other].position < start + length; other++)
            link_pair(job, i, other);
    }
}

static void gather_regions(const linking *job, ort_buffer *out, ort_trap *trap) {
    unsigned dimensions = job->layout->dimensions;
    for (size_t i = 0; i < job->count; i++) {
        const ort_stretch *stretch = &job->stretches[i];
        ort_region part = {stretch->length, stretch->min, stretch->max, stretch->sum};
        ort_cell_indices(job->layout, stretch->position, part.low);
        for (unsigned d = 0; d < dimensions; d++)
            part.high[d] = part.low[d] + (d + 1 < dimensions ? 0 : stretch->length - 1);
        /* A parent comes earlier, and so has its region's number by now. */
        if (job->parents[i] == i) {
            job->parents[i] = out->size / sizeof part;
            *(ort_region *)ort_trap_memory(trap, ort_buffer_extend(out, sizeof part)) = part;
        } else {
            absorb(dimensions, (ort_region *)out->bytes + (job->parents[i] = job->parents[job->parents[i]]), &part);
        }
    }
}

void ort_connect(const ort_loop_space *space, const ort_stretch *stretches, size_t count, size_t *parents,
                 ort_buffer *out, ort_trap *trap) {
    linking job = {&space->layout, stretches, count, parents, NULL, -1};
    for (size_t i = 0; i < count; i++) parents[i] = i;
    for (unsigned d = 0; d < space->rank; d++) {
        link_along(&job, d, 1, space->dimensions[d].run_ends);
        if (space->dimensions[d].wraps) job.seam = (int)d;
    }
    gather_regions(&job, out, trap);
    job.regions = (ort_region *)out->bytes;
    if (job.seam >= 0) link_along(&job, (unsigned)job.seam, space->layout.extent[job.seam] - 1, NULL);
}
