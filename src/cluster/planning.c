#include "cluster/planning.h"

#include <string.h>

#include "base/threads.h"
#include "prune/pruner.h"

/* A task must outweigh the milliseconds that Dask takes over it, and a job must have enough for its nodes. */
enum { FEWEST_ROWS = 1 << 17, MOST_ROWS = 1 << 20, CELLS_FOR_A_ROW = 16, WANTED_TASKS = 256 };

ort_task_list ort_task_list_for(const ort_layout *layout, bool is_grid, uint64_t cells) {
    uint64_t scale = is_grid ? CELLS_FOR_A_ROW : 1, fair = ort_layout_whole(layout).cells / WANTED_TASKS;
    if (!cells) cells = ORTHANT_MIN(ORTHANT_MAX(fair, scale * FEWEST_ROWS), scale * MOST_ROWS);
    ort_task_list list = {*layout};
    while (list.level < ort_layout_levels(layout) && ort_layout_box(layout, list.level + 1, 0).cells <= cells)
        list.level++;
    return list;
}

static ort_status add_task(ort_task_list *list, ort_planned_task task, ort_error *err) {
    if (ort_task_count(list) == ORTHANT_MAX_TASKS)
        return ort_fail(err, ORTHANT_INVALID,
                        "the job is past the limit of %d tasks; start the cluster with a larger --task-size",
                        ORTHANT_MAX_TASKS);
    ort_buffer_add(&list->items, &task, sizeof task);
    return ort_buffer_status(&list->items, err);
}

typedef struct planner {
    const ort_program *program;
    ort_task_list *list;
    ort_merger *settled;
    ort_pruner pruner;
    ort_page *pages; /* for each height and stream */
    const ort_entry **view;
    ort_orthant node;
} planner;

static ort_page *pages_at(const planner *self, unsigned height) {
    return self->pages + height * self->program->stream_count;
}

/* `code` is that of the page. False for a node in the padding. */
static bool enter(planner *self, unsigned height, uint64_t code, unsigned slot) {
    const ort_layout *layout = &self->list->layout;
    unsigned level = height * ORTHANT_PAGE_LEVELS;
    code += (uint64_t)slot << level;
    if (code >> ort_layout_levels(layout)) return false;
    self->node = (ort_orthant){ort_layout_box(layout, level, code), self->view};
    self->node.described = self->node.box.cells;
    for (size_t i = 0; i < self->program->stream_count; i++) self->view[i] = &pages_at(self, height)[i].children[slot];
    ort_pruner_enter(&self->pruner, &self->node);
    return self->node.box.cells;
}

static ort_status settle(planner *self, ort_error *err) {
    const ort_program *program = self->program;
    for (const ort_sink *sink = program->sinks; self->settled && sink < program->sinks + program->sink_count; sink++) {
        ort_answer answer;
        if (!ort_needs_data(&self->pruner, sink, &answer) && answer.reached)
            ORTHANT_TRY(ort_merger_add_sum(self->settled, sink->result, answer.group, answer.count, answer.sum, err));
    }
    return ORTHANT_OK;
}

/* A bit for each node of the page that must be read. */
static uint64_t find_unsettled(planner *self, unsigned height, uint64_t code, uint64_t *bytes) {
    uint64_t found = 0;
    for (unsigned slot = 0; slot < ORTHANT_PAGE_ENTRIES && !(slot && height == ort_index_height(&self->list->layout));
         slot++) {
        if (!enter(self, height, code, slot) || !ort_must_read(&self->pruner)) continue;
        found |= (uint64_t)1 << slot;
        for (size_t i = 0; i < self->program->stream_count; i++) bytes[slot] += self->view[i]->abstract.bytes;
    }
    return found;
}

static void hint_pages(const planner *self, unsigned height, uint64_t slots) {
    for (size_t i = 0; i < self->program->stream_count; i++) {
        if (!ort_stream_is_walked(&self->program->streams[i])) continue;
        ort_ref refs[ORTHANT_PAGE_ENTRIES] = {0};
        for (unsigned slot = 0; slot < ORTHANT_PAGE_ENTRIES; slot++)
            if (slots >> slot & 1) refs[slot] = pages_at(self, height)[i].children[slot].ref;
        ort_prefetch(self->program->streams[i].store, refs, ORTHANT_PAGE_ENTRIES);
    }
}

static ort_status load_children(planner *self, unsigned height, unsigned slot, ort_error *err) {
    for (size_t i = 0; i < self->program->stream_count; i++) {
        const ort_program_stream *stream = &self->program->streams[i];
        if (ort_stream_is_walked(stream))
            ORTHANT_TRY(ort_page_load(stream->store, &pages_at(self, height)[i].children[slot],
                                      &pages_at(self, height - 1)[i], err));
    }
    return ort_check_interrupt(err);
}

static ort_status plan_page(planner *self, unsigned height, uint64_t code, ort_error *err) {
    unsigned level = height * ORTHANT_PAGE_LEVELS,
             slots = height == ort_index_height(&self->list->layout) ? 1 : ORTHANT_PAGE_ENTRIES;
    bool is_above = level > self->list->level;
    unsigned width = is_above ? 1 : 1U << (self->list->level - level);
    uint64_t bytes[ORTHANT_PAGE_ENTRIES] = {0}, unsettled = find_unsettled(self, height, code, bytes);
    if (is_above) hint_pages(self, height, unsettled);
    for (unsigned first = 0; first < slots; first += width) {
        ort_planned_task task = {code + ((uint64_t)first << level)};
        bool is_read = unsettled >> first & (((uint64_t)1 << width) - 1);
        for (unsigned slot = first; slot < first + width; slot++) {
            task.bytes += bytes[slot];
            if (!is_read && enter(self, height, code, slot)) ORTHANT_TRY(settle(self, err));
        }
        if (is_read && !is_above) ORTHANT_TRY(add_task(self->list, task, err));
        if (!is_read || !is_above) continue;
        ORTHANT_TRY(load_children(self, height, first, err));
        ORTHANT_TRY(plan_page(self, height - 1, task.code, err));
    }
    return ORTHANT_OK;
}

/* The root is the first child of a page of its own. */
static ort_status plan(planner *self, const ort_findings *findings, bool prune, ort_arena *arena, ort_error *err) {
    const ort_program *program = self->program;
    unsigned height = ort_index_height(&self->list->layout);
    self->pages = ort_arena_zeroed(arena, (height + 1) * program->stream_count * sizeof *self->pages);
    self->view = ort_arena_zeroed(arena, program->stream_count * sizeof(void *));
    if (!self->pages || !self->view) return ort_no_memory(err);
    ORTHANT_TRY(ort_pruner_init(&self->pruner, program, prune, err));
    self->pruner.findings = findings;
    for (size_t i = 0; i < program->stream_count; i++) {
        const ort_program_stream *stream = &program->streams[i];
        if (ort_stream_is_walked(stream))
            pages_at(self, height)[i].children[0] = stream->column->streams[stream->level].root;
    }
    return plan_page(self, height, 0, err);
}

ort_status ort_plan_tasks(const ort_pass *pass, bool prune, ort_task_list *list, ort_merger *settled, ort_error *err) {
    planner self = {pass->program, list, settled};
    ort_arena arena = {0};
    ort_status status = plan(&self, &pass->findings, prune, &arena, err);
    ort_pruner_free(&self.pruner);
    ort_arena_free(&arena);
    return status;
}

static ort_status add_subtrees(ort_task_list *list, unsigned level, uint64_t code, ort_error *err) {
    uint64_t cells = ort_layout_box(&list->layout, level, code).cells;
    if (!cells) return ORTHANT_OK;
    if (level == list->level) return add_task(list, (ort_planned_task){code, cells}, err);
    ORTHANT_TRY(add_subtrees(list, level - 1, code, err));
    return add_subtrees(list, level - 1, code | (uint64_t)1 << (level - 1), err);
}

ort_status ort_plan_every_task(ort_task_list *list, ort_error *err) {
    return add_subtrees(list, ort_layout_levels(&list->layout), 0, err);
}

uint64_t ort_task_shard(const ort_task_list *list, size_t task, const char *location) {
    ort_box box = ort_task_box(list, task);
    uint64_t shard = ort_hash_bytes(location, strlen(location));
    for (unsigned d = 0; d < list->layout.dimensions; d++) shard = ort_hash_mix(shard, box.start[d]);
    return shard | 1;
}

void ort_task_list_write(const ort_task_list *list, ort_buffer *out) {
    ort_layout_write(&list->layout, out);
    ort_buffer_add_byte(out, list->level);
    ort_buffer_add_varint(out, ort_task_count(list));
    for (size_t i = 0; i < ort_task_count(list); i++) {
        ort_buffer_add_varint(out, ort_task_at(list, i)->code >> list->level);
        ort_buffer_add_varint(out, ort_task_at(list, i)->bytes);
    }
}

ort_task_list ort_task_list_read(ort_cursor *cursor) {
    ort_task_list list = {ort_layout_read(cursor)};
    cursor->failed |= (list.level = ort_cursor_byte(cursor)) > ORTHANT_MAX_LEVELS;
    for (uint64_t left = ort_cursor_varint(cursor); left-- && !cursor->failed;) {
        ort_planned_task task = {ort_cursor_varint(cursor) << list.level};
        task.bytes = ort_cursor_varint(cursor);
        ort_buffer_add(&list.items, &task, sizeof task);
    }
    return list;
}
