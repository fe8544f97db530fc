/* planning.h: cuts a compiled query into tasks. Each task is one subtree of leaves, with all its columns. Their size
 * depends only on the dataset, so every query gets the same tasks and finds their rows cached on the same nodes. */
#pragma once

#include "cluster/placement.h"
#include "exec/execute.h"
#include "result/serial.h"

typedef struct ort_planned_task {
    uint64_t code;  /* the location code of the task's first leaf */
    uint64_t bytes; /* the most bytes that it reads from the columns that the query loops over */
} ort_planned_task;

typedef struct ort_task_list {
    ort_layout layout;
    unsigned level;
    ort_buffer items; /* ort_planned_task items, sorted by code */
} ort_task_list;

static inline size_t ort_task_count(const ort_task_list *list) { return list->items.size / sizeof(ort_planned_task); }
static inline const ort_planned_task *ort_task_at(const ort_task_list *list, size_t task) {
    return (const ort_planned_task *)list->items.bytes + task;
}
static inline ort_box ort_task_box(const ort_task_list *list, size_t task) {
    return ort_layout_box(&list->layout, list->level, ort_task_at(list, task)->code);
}

/* Returns an empty list for tasks of at most `cells` cells (but at least one leaf). 0 picks a size automatically. */
ort_task_list ort_task_list_for(const ort_layout *layout, bool is_grid, uint64_t cells);

/* Adds a task for each subtree that must be read, loading no index page below the tasks' level. Answers that the index
 * gives for the other subtrees go to `settled`, which may be NULL if the program is not a query. */
ORTHANT_MUST_USE ort_status ort_plan_tasks(const ort_pass *pass, bool prune, ort_task_list *list, ort_merger *settled,
                                           ort_error *err);
/* Adds a task for every subtree, without pruning. */
ORTHANT_MUST_USE ort_status ort_plan_every_task(ort_task_list *list, ort_error *err);

/* Returns the non-zero id of a task's rows (its shard): a hash of their start and of the dataset's `location`. */
uint64_t ort_task_shard(const ort_task_list *list, size_t task, const char *location);

void ort_task_list_write(const ort_task_list *list, ort_buffer *out);
/* Parses a task list. Sets `cursor->failed` if it is damaged, and the list's `items.failed` when out of memory. */
ort_task_list ort_task_list_read(ort_cursor *cursor);
