/* list.h: a version's definitions: how each of its computed columns was made, in order. Undoing them from last to first
 * gives the columns as the source files had them. The scope owns everything returned. */
#pragma once

#include "abstracts/definitions/kept_script.h"
#include "dataset/named.h"

typedef struct ort_definition {
    const char *name;
    ort_kept_script *script; /* NULL if unknown, as for a Python function */
    /* If not NULL, holds the column of this name that the definition replaced. A grid keeps its values, for scripts
     * that read other steps and for corrections. Events keep only its type and attributes. */
    ort_dataset *replaced;
    bool replaced_is_stored; /* `replaced` is already in the store of the version being made */
    bool is_dropped;         /* the dataset no longer shows the column, but a later definition reads it */
    bool lacks_history;      /* for a grid: its inputs at the existing steps are gone, so those cannot change */
} ort_definition;

typedef struct ort_definition_list {
    ort_definition *items;
    size_t count;
} ort_definition_list;

typedef struct ort_definitions {
    ort_definition_list columns;
    ort_definition_list regions; /* by abstract: region scripts that read files or other grids */
} ort_definitions;

/* Loads the definitions that a version stores. `dataset` may have no version yet. */
ort_definitions *ort_definitions_stored(ort_scope *scope, ort_dataset *dataset);
/* Loads a version's definitions. For a dataset of format 1, which stored none, infers them from its history. */
ort_definitions *ort_definitions_load(ort_scope *scope, ort_dataset *dataset);
/* Returns the definitions of `source` for a copy of its columns, without the values that they replaced. `is_whole` says
 * whether the copy takes every cell unchanged. */
ort_definition_list *ort_definitions_for_copy(ort_scope *scope, ort_dataset *source, bool is_whole);

/* Appends a definition, noting any column `name` of `dataset` that it replaces (with its values if `keeps_values`). */
void ort_definitions_add(ort_scope *scope, ort_definition_list *list, ort_dataset *dataset, const char *name,
                         ort_kept_script *script, bool keeps_values);
void ort_definitions_push(ort_scope *scope, ort_definition_list *list, ort_definition definition);
/* Returns the first definition called `name` at or after position `first`, or NULL. */
ort_definition *ort_definition_from(const ort_definition_list *list, size_t first, const char *name);
/* Records `column` of the dataset `owner` as the one that the definition replaced. */
void ort_definition_replaces(ort_scope *scope, ort_definition *definition, const ort_dataset *owner,
                             const ort_column *column);

/* Updates the list for a version that may have lost columns, and removes the definitions that nothing needs. */
void ort_definitions_settle(ort_scope *scope, ort_definition_list *list, ort_dataset *version);

/* Stores any new scripts and replaced columns, and returns the record to put last among the named abstracts. */
ort_named ort_definitions_store(ort_scope *scope, ort_definitions *definitions, ort_object_writer *objects);
