/* follow.h: keeps defined (computed) columns up to date on an append. Files are appended to a view of the columns as
 * files gave them, and the commit then runs each definition on the new data. The scope owns everything returned. */
#pragma once

#include "abstracts/definitions/list.h"

/* Returns a view of the dataset with its definitions undone, so that it has the columns as the files gave them. */
ort_dataset *ort_before_definitions(ort_scope *scope, ort_dataset *dataset, const ort_definition_list *list);

/* The state of running all the definitions after one append. The caller sets the members up to `notes`. */
typedef struct ort_following {
    ort_scope *scope;
    ort_dataset *base; /* the version that is appended to */
    ort_definition_list *list;
    ort_object_writer *objects;
    uint64_t kept_steps; /* the rows, or steps of the growing dimension, from before the append */
    uint64_t memory;
    ort_buffer *notes; /* receives NUL-terminated messages to show after the commit */
    json_t *rewritten; /* its keys are the columns whose values changed before `kept_steps` */
    /* Views of the columns that the current definition can read, before and after the append. */
    ort_dataset *before, *now;
} ort_following;

/* Runs the definitions, and returns a view of the next version. `stored` is the view from ort_before_definitions, and
 * `grown` is that view after the append. */
ort_dataset *ort_follow_definitions(ort_following *self, ort_dataset *stored, ort_dataset *grown);

/* The inputs and outputs of running one definition after an append. */
typedef struct ort_turn {
    const ort_following *all;
    ort_definition *definition;
    ort_dataset *earlier; /* a view with only the column as it was before the append, if any */
    ort_stage *stage;     /* receives the new column; if nothing is committed, the earlier one stays */
    bool *is_rewritten;
} ort_turn;

/* Each takes an ort_turn. The `compute` pair computes the new events or steps; the `skip` pair leaves them missing. */
void ort_compute_events(ort_scope *scope, const void *turn);
void ort_compute_steps(ort_scope *scope, const void *turn);
void ort_skip_events(ort_scope *scope, const void *turn);
void ort_skip_steps(ort_scope *scope, const void *turn);

/* Whether the append changes or adds cells of the variable `name` at steps that the dataset already had. */
bool ort_changes_old_steps(ort_scope *scope, const ort_following *all, const char *name);
