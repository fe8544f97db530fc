/* kind.h: what a kind of named abstract provides, and what it is given. A kind is one file, and a line in kinds.c.
 *
 * Ownership: all that a job gives belongs to its scope. What a kind writes becomes part of one new version, or is taken
 * back. */
#pragma once

#include "base/scope.h"
#include "dataset/named.h"
#include "exec/watcher.h"
#include "options/query.h"

typedef struct ort_abstract_job {
    ort_scope *scope;
    ort_dataset *dataset; /* the version that the abstract is for; read it like any other */
    const char *name;
    /* By their flags' names; "columns" is text too, and "set" an array. They are stored, and given again to each
     * update. */
    json_t *options;
    json_t *facts;           /* empty; what the kind puts here is stored, and shown by info */
    ort_query_options query; /* threads, "set" and a request's other grids, for scripts */
    void *given;             /* the request's; NULL in an update */

    /* After an append: the abstract as it was, and how many rows or steps of the growing dimension it covers. Those
     * have not changed. Otherwise NULL and 0. */
    const ort_named *earlier;
    uint64_t kept_steps;
    bool is_left_stale; /* set by a kind that cannot update: the old record stays, and nothing uses it */

    /* If not NULL, a kind either leaves the reading to a cluster (see partials.h), or refuses. Its nodes open
     * `published`, which has the same columns as `dataset`. */
    const struct ort_runner *runner;
    ort_dataset *published;

    ort_object_writer *objects;
    ort_buffer *sources, *stages, *pieces; /* for the functions below */
} ort_abstract_job;

typedef struct ort_abstract_kind {
    const char *name; /* of the option that chooses it. The rows of its options in options/table.c give this name */
    /* Also called whenever a source has changed. If it then raises ORTHANT_INVALID, the abstract is left out of
     * date with that message, or dropped if a source has gone; any other failure stops the commit. */
    void (*make)(ort_abstract_job *job);
    /* May be NULL. Prepares to gather from a query's scan, with a job that cannot write. The watcher's context is then
     * `given` to `make`, and lives until that is done. */
    ort_leaf_watcher (*watch)(ort_abstract_job *job);
    /* May be NULL. Adds the partial of one box to `out`, on a node, with a job that cannot write. */
    void (*partial)(ort_abstract_job *job, size_t part, const ort_box *box, ort_buffer *out);
    /* May be NULL. Raises what `make` would for the columns' names and types, with a job that cannot read or write. */
    void (*check)(ort_abstract_job *job);
    bool comes_last; /* it may be made from an abstract of another kind */
} ort_abstract_kind;

extern const ort_abstract_kind *const ort_abstract_kinds[]; /* ends with NULL */

/* NULL if it was not given, and "" for a flag alone. */
const char *ort_job_option(const ort_abstract_job *job, const char *flag);

/* Records a column that the abstract depends on, with the coordinates of its dimensions. Raises if there is none. */
const ort_column *ort_job_source(ort_abstract_job *job, const char *column);

/* The abstract's next child, for ort_grid_write or a table writer: empty, or else at the manifest `earlier`, to be
 * appended to or kept as it is. Committing it publishes nothing. */
ort_dataset *ort_job_child(ort_abstract_job *job, const ort_ref *earlier);
/* The same child as it was last committed, to be read or changed again. */
ort_dataset *ort_job_reopen(ort_abstract_job *job, const ort_dataset *child);

/* The abstract's next piece: new bytes, or some that are stored already. Both give its number. */
size_t ort_job_write_piece(ort_abstract_job *job, const ort_buffer *bytes);
size_t ort_job_keep_piece(ort_abstract_job *job, const ort_ref *piece);

/* A child of any abstract, to be read. */
ort_dataset *ort_scope_child(ort_scope *scope, const ort_dataset *dataset, const ort_ref *manifest);
