/* view.h: a dataset that exists only in memory, and shows chosen columns of stored versions. Scripts and writers take
 * it like any other. It belongs to its scope, and must not be closed. */
#pragma once

#include "base/scope.h"
#include "dataset/dataset.h"

/* With the rows or dimensions of `model`, and no columns or abstracts. */
ort_dataset *ort_view_empty(ort_scope *scope, const ort_dataset *model);
/* With all the columns of `model`. */
ort_dataset *ort_view_whole(ort_scope *scope, ort_dataset *model);

/* Adds a column of `owner`, in place of any of the same name. Pointers to the view's columns become invalid. */
void ort_view_put(ort_dataset *view, const ort_dataset *owner, const ort_column *column);
void ort_view_remove(ort_dataset *view, const char *name);

/* What a commit of the view would hold. */
ort_contents ort_view_contents(const ort_dataset *view, const ort_buffer *provenance);

/* NULL if there is none, or if `dataset` is NULL. */
const ort_column *ort_column_named(ort_scope *scope, ort_dataset *dataset, const char *name);
/* The same column without values. */
const ort_column *ort_column_emptied(ort_scope *scope, const ort_column *column);
static inline bool ort_column_is_empty(const ort_column *column) { return !column->streams->root.ref.size; }
/* Whether a variable lies along the dimension that appends extend. */
bool ort_variable_grows(const ort_dataset *grid, const ort_column *variable);
