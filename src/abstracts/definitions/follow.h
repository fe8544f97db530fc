/* follow.h: appends to a dataset that has definitions. The files are added to a view of the columns as files gave them,
 * and the commit then runs each definition on what is new. All belongs to the scope. */
#pragma once

#include "abstracts/definitions/list.h"

/* The dataset with its definitions undone. */
ort_dataset *ort_before_definitions(ort_scope *scope, ort_dataset *dataset, const ort_definition_list *list);

/* One run of the definitions. The caller sets the members up to `notes`. */
typedef struct ort_following {
    ort_scope *scope;
    ort_dataset *base; /* the version that is appended to */
    ort_definition_list *list;
    ort_object_writer *objects;
    uint64_t kept_steps; /* as in ort_contents */
    uint64_t memory;
    ort_buffer *notes; /* gets messages for after the commit, each with a NUL */
    json_t *rewritten; /* an object whose keys are the columns that have changed before `kept_steps` */
    /* Views of the columns that the current definition reads: without and with what is appended. */
    ort_dataset *before, *now;
} ort_following;

/* `stored` is from ort_before_definitions, and `grown` is that after the append. Gives a view of the next version. */
ort_dataset *ort_follow_definitions(ort_following *self, ort_dataset *stored, ort_dataset *grown);

/* One definition's turn. */
typedef struct ort_turn {
    const ort_following *all;
    ort_definition *definition;
    ort_dataset *earlier; /* a view with only the column that it gave before, or with none */
    ort_stage *stage;     /* takes the new column. If nothing is committed to it, the earlier one stays */
    bool *is_rewritten;
} ort_turn;

/* These take an ort_turn. The first two compute the new rows, and the others leave them without values. */
void ort_compute_events(ort_scope *scope, const void *turn);
void ort_compute_steps(ort_scope *scope, const void *turn);
void ort_skip_events(ort_scope *scope, const void *turn);
void ort_skip_steps(ort_scope *scope, const void *turn);

/* Whether the append changes a variable's cells at the steps that the dataset had, or adds cells there. */
bool ort_changes_old_steps(ort_scope *scope, const ort_following *all, const char *name);
