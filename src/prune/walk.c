#include "prune/walk.h"

#include <stdlib.h>

#include "tree/cells.h"

enum { SHORT_RUN = 8 };

ort_status ort_run_init(ort_run *run, const ort_program *program, ort_error *err) {
    run->pages = calloc(program->stream_count + 1, sizeof *run->pages);
    run->view = calloc(program->stream_count + 1, sizeof(void *));
    return run->pages && run->view ? ORTHANT_OK : ort_no_memory(err);
}

void ort_run_free(ort_run *run) {
    free(run->pages);
    free(run->view);
}

void ort_run_enter(ort_run *run, size_t i, ort_pruner *pruner) {
    for (size_t stream = 0; stream < pruner->program->stream_count; stream++)
        run->view[stream] = &run->pages[stream].children[i];
    run->orthant = (ort_orthant){run->boxes[i], run->view, run->boxes[i].cells};
    ort_pruner_enter(pruner, &run->orthant);
}

ort_status ort_walk_init(ort_walk *walk, const ort_program *program, const ort_box *window, int threads,
                         ort_error *err) {
    enum { RUNS_FOR_EACH_THREAD = 16 };
    const ort_layout *layout = &program->space.layout;
    unsigned height = ort_index_height(layout);
    ort_box whole = ort_layout_whole(layout);
    double share = window && whole.cells ? (double)window->cells / (double)whole.cells : 1;
    size_t fair = (size_t)(share * (double)whole.leaves) / ((size_t)threads * RUNS_FOR_EACH_THREAD);
    *walk = (ort_walk){PTHREAD_MUTEX_INITIALIZER,
                       program,
                       window,
                       fair >= ORTHANT_PAGE_ENTRIES ? ORTHANT_PAGE_ENTRIES : ORTHANT_MIN(fair + 1, (size_t)SHORT_RUN),
                       height,
                       height,
                       .end = (uint64_t)1 << ort_layout_levels(layout),
                       .pages = malloc((height * program->stream_count + 1) * sizeof(ort_page))};
    for (size_t i = 0; i < program->stream_count; i++)
        walk->reads_axes |= program->streams[i].source == ORTHANT_FROM_AXIS;
    return walk->pages ? ORTHANT_OK : ort_no_memory(err);
}

/* Short runs keep the threads close behind the prefetcher. */
ort_status ort_walk_start_prefetcher(ort_walk *walk, ort_error *err) {
    ORTHANT_TRY(ort_prefetcher_open(walk->program, walk->window, &walk->prefetcher, err));
    if (walk->prefetcher) walk->run_length = ORTHANT_MIN(walk->run_length, (size_t)SHORT_RUN);
    return ORTHANT_OK;
}

void ort_walk_free(ort_walk *walk) {
    ort_prefetcher_close(walk->prefetcher);
    free(walk->pages);
}

static unsigned slot_in_page(const ort_walk *walk) {
    return walk->code >> (walk->height * ORTHANT_PAGE_LEVELS) & (ORTHANT_PAGE_ENTRIES - 1);
}

static ort_box box_of(const ort_walk *walk, unsigned level, uint64_t code) {
    const ort_layout *layout = &walk->program->space.layout;
    ort_box box = ort_layout_box(layout, level, code);
    if (walk->window && !ort_box_intersect(layout->dimensions, &box, walk->window).cells) box.cells = 0;
    return box;
}

/* Which of the 2^bits nodes at `height` from `code` the coordinates leave, found by halving. The run's orthant has the
 * entries of their page's parent. */
static uint64_t wanted_nodes(const ort_walk *walk, ort_pruner *pruner, ort_run *run, unsigned height, unsigned bits,
                             uint64_t code) {
    enum { FEWEST_BITS = 2 };
    unsigned level = height * ORTHANT_PAGE_LEVELS + bits;
    uint64_t all = UINT64_MAX >> (64 - (1U << bits));
    if (!walk->reads_axes || !pruner->enabled) return all;
    run->orthant.box = box_of(walk, level, code);
    ort_pruner_enter(pruner, &run->orthant);
    ort_verdict reach = run->orthant.box.cells ? ort_prune_reach(pruner) : ORTHANT_NEVER;
    if (reach != ORTHANT_UNKNOWN || bits == FEWEST_BITS) return reach == ORTHANT_NEVER ? 0 : all;
    return wanted_nodes(walk, pruner, run, height, bits - 1, code) |
           wanted_nodes(walk, pruner, run, height, bits - 1, code | (uint64_t)1 << (level - 1)) << (1U << (bits - 1));
}

static void take_entries(const ort_walk *walk, ort_run *run) {
    const ort_program *program = walk->program;
    for (size_t i = 0; i < program->stream_count; i++) {
        const ort_program_stream *stream = &program->streams[i];
        if (!ort_stream_is_walked(stream)) continue;
        run->pages[i].children[run->count] =
            walk->height == walk->root_height
                ? stream->column->streams[stream->level].root
                : walk->pages[walk->height * program->stream_count + i].children[slot_in_page(walk)];
    }
}

static void step_over(ort_walk *walk) {
    walk->code += (uint64_t)1 << (walk->height * ORTHANT_PAGE_LEVELS);
    while (walk->height < walk->root_height && !slot_in_page(walk)) walk->height++;
}

/* The children of the run's first node. `pages` may be the run's own. */
static ort_status load_pages(const ort_program *program, const ort_run *run, ort_page *pages, ort_error *err) {
    for (size_t i = 0; i < program->stream_count; i++) {
        ort_entry parent = run->pages[i].children[0];
        if (ort_stream_is_walked(&program->streams[i]))
            ORTHANT_TRY(ort_page_load(program->streams[i].store, &parent, &pages[i], err));
    }
    return ORTHANT_OK;
}

/* The abstracts of a node that the window cuts would answer for leaves outside it too. */
static bool is_cut(const ort_walk *walk, ort_pruner *pruner, const ort_box *box) {
    return walk->window &&
           ort_box_intersect(walk->program->space.layout.dimensions, box, walk->window).cells < box->cells &&
           ort_prune_reach(pruner) != ORTHANT_NEVER;
}

static ort_status fill_run(ort_walk *walk, ort_pruner *pruner, ort_run *run, bool *is_page, ort_error *err) {
    for (run->count = 0; walk->code < walk->end && run->count < walk->run_length && !(run->count && walk->height);) {
        if (!run->count) run->code = walk->code;
        run->boxes[run->count].cells = 0;
        if (walk->height == walk->root_height || walk->wanted[walk->height] >> slot_in_page(walk) & 1)
            run->boxes[run->count] = box_of(walk, walk->height * ORTHANT_PAGE_LEVELS, walk->code);
        if (!run->count && !run->boxes[0].cells) {
            step_over(walk);
            continue;
        }
        take_entries(walk, run);
        bool is_leaf = !walk->height;
        if (!is_leaf) ort_run_enter(run, 0, pruner);
        bool enters = !is_leaf && (ort_must_read(pruner) || is_cut(walk, pruner, run->boxes));
        *is_page = enters && walk->height == 1 && walk->run_length == ORTHANT_PAGE_ENTRIES;
        if (enters && !*is_page) {
            walk->height--;
            walk->wanted[walk->height] = wanted_nodes(walk, pruner, run, walk->height, ORTHANT_PAGE_LEVELS, walk->code);
            ORTHANT_TRY(load_pages(walk->program, run, walk->pages + walk->height * walk->program->stream_count, err));
            continue;
        }
        run->count++;
        step_over(walk);
    }
    return ORTHANT_OK;
}

void ort_walk_return_to(ort_walk *walk, const ort_unread *leaves) {
    walk->listed = leaves;
    walk->code = 0;
    walk->end = ort_unread_count(leaves);
}

static void fill_run_from_list(ort_walk *walk, ort_run *run) {
    for (run->count = 0; walk->code < walk->end && run->count < SHORT_RUN; walk->code++, run->count++) {
        const ort_unread_leaf *leaf = ort_unread_at(walk->listed, walk->code);
        if (!run->count) run->code = leaf->code;
        if (leaf->code != run->code + run->count) return;
        run->boxes[run->count] = box_of(walk, 0, leaf->code);
        for (size_t i = 0; i < walk->program->stream_count; i++) run->pages[i].children[run->count] = leaf->entries[i];
    }
}

ort_status ort_walk_next(ort_walk *walk, ort_pruner *pruner, ort_run *run, ort_error *err) {
    bool is_page = false;
    pthread_mutex_lock(&walk->lock);
    ort_status status =
        walk->prefetcher && walk->end ? ort_prefetcher_advance(walk->prefetcher, pruner, walk->code, err) : ORTHANT_OK;
    if (walk->listed) fill_run_from_list(walk, run);
    else if (status == ORTHANT_OK) status = fill_run(walk, pruner, run, &is_page, err);
    if (status != ORTHANT_OK) walk->end = 0;
    pthread_mutex_unlock(&walk->lock);
    if (status != ORTHANT_OK || !is_page) return status;
    run->count = ORTHANT_PAGE_ENTRIES;
    uint64_t wanted = wanted_nodes(walk, pruner, run, 0, ORTHANT_PAGE_LEVELS, run->code);
    for (size_t i = 0; i < run->count; i++) {
        run->boxes[i].cells = 0;
        if (wanted >> i & 1) run->boxes[i] = box_of(walk, 0, run->code + i);
    }
    return load_pages(walk->program, run, run->pages, err);
}

void ort_walk_stop(ort_walk *walk) {
    pthread_mutex_lock(&walk->lock);
    walk->end = 0;
    pthread_mutex_unlock(&walk->lock);
}
