/* list.h: the definitions of a version: how its computed columns were made, in their order. Undoing them from the last
 * to the first gives the columns as the files had them. All belongs to the scope. */
#pragma once

#include "abstracts/definitions/kept_script.h"
#include "dataset/named.h"

typedef struct ort_definition {
    const char *name;
    ort_kept_script *script; /* NULL if it is not known, as for a Python function */
    /* If not NULL, it holds the column of this name that the definition replaced. A grid keeps its values, for scripts
     * that read other steps and for corrections. Events keep only its type and attributes. */
    ort_dataset *replaced;
    bool replaced_is_stored; /* its manifest is in the store of the version that is being made */
    bool is_dropped;         /* the dataset no longer shows the column, but a later definition reads it */
    bool lacks_history;      /* of a grid: what it read at the steps that it has is gone, so those cannot change */
} ort_definition;

typedef struct ort_definition_list {
    ort_definition *items;
    size_t count;
} ort_definition_list;

typedef struct ort_definitions {
    ort_definition_list columns;
    ort_definition_list regions; /* the scripts of classifiers that read files or other grids, by abstract */
} ort_definitions;

/* Those that the version lists. `dataset` may have none yet. */
ort_definitions *ort_definitions_stored(ort_scope *scope, ort_dataset *dataset);
/* The same, but for format 1 with those that its history shows. */
ort_definitions *ort_definitions_load(ort_scope *scope, ort_dataset *dataset);
/* Those of `source`, for another dataset that takes its columns. The values that they replaced are left behind.
 * `is_whole` says whether it takes all their cells as they are. */
ort_definition_list *ort_definitions_for_copy(ort_scope *scope, ort_dataset *source, bool is_whole);

/* Adds one at the end, which replaces any column of that name in `dataset`. */
void ort_definitions_add(ort_scope *scope, ort_definition_list *list, ort_dataset *dataset, const char *name,
                         ort_kept_script *script, bool keeps_values);
void ort_definitions_push(ort_scope *scope, ort_definition_list *list, ort_definition definition);
/* The first of this name from position `first` on, or NULL. */
ort_definition *ort_definition_from(const ort_definition_list *list, size_t first, const char *name);
/* Makes `replaced` hold this column of `owner`. */
void ort_definition_replaces(ort_scope *scope, ort_definition *definition, const ort_dataset *owner,
                             const ort_column *column);

/* Brings the list in line with a version that may have lost columns, and removes what nothing needs. */
void ort_definitions_settle(ort_scope *scope, ort_definition_list *list, ort_dataset *version);

/* Writes what is new, and gives the record for the list of abstracts. */
ort_named ort_definitions_store(ort_scope *scope, ort_definitions *definitions, ort_object_writer *objects);
