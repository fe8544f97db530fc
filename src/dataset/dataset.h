/* dataset.h: one version of a dataset. Opening reads the head and the manifest; the directory of columns
 * loads a page at a time, as names are asked for. docs/reference/format.md describes the bytes.
 *
 * Ownership: columns belong to the dataset and live until it is closed. */
#pragma once

#include "dataset/column.h"
#include "dataset/head.h"

/* These numbers are part of the format. */
enum { ORTHANT_PAGE_COLUMNS = 64, ORTHANT_KIND_EVENTS = 0, ORTHANT_KIND_GRID = 1 };

typedef struct ort_directory_page {
    const char *first_name;
    ort_ref ref;
    ort_column *columns; /* NULL until it is loaded */
} ort_directory_page;

typedef struct ort_dimension {
    const char *name;
    uint64_t length;
} ort_dimension;

/* Where the commits of a named abstract's child go, in place of a head. */
typedef struct ort_stage {
    ort_object_writer *objects; /* takes over those that are written */
    ort_ref manifest;           /* of the last commit */
} ort_stage;

struct ort_contents;

struct ort_dataset {
    ort_store *store;
    ort_arena arena;
    ort_buffer stored_head; /* empty if nothing has been committed */
    ort_head head;
    struct ort_column_source *source; /* of its deferred columns, if it stands for files; it is closed with it */
    bool owns_store;
    bool is_pinned;       /* it was opened as DATASET@N, or as an abstract */
    const char *abstract; /* NAME, if it was opened as DATASET#NAME */
    ort_ref manifest, previous;
    uint64_t time;    /* of the commit, in milliseconds since 1970 */
    uint64_t version; /* counts commits, from 1 */
    bool is_grid;
    ort_layout layout; /* of events; each variable of a grid has its own */
    ort_dimension *dimensions;
    size_t dimension_count;
    int growing; /* the dimension that an append extends, or -1 */
    ort_ref provenance;
    size_t column_count; /* sorted by name, bytewise */
    ort_directory_page *pages;
    ort_ref named_list; /* see dataset/named.h */
    struct ort_named *named;
    size_t named_count;
    ort_stage *stage;
    /* Both are set during a change, so that its commit updates the abstracts: see abstracts/updates.h. */
    ort_status (*make_version)(ort_dataset *, ort_object_writer *, const struct ort_contents *, bool *published,
                               ort_error *);
    const struct ort_abstract_updates *updates;
    double opening_seconds; /* not yet charged to a query */
    uint64_t bytes_charged, fetched_charged, requests_charged;
};

static inline uint64_t ort_dataset_rows(const ort_dataset *dataset) { return dataset->layout.extent[0]; }

ORTHANT_MUST_USE ort_status ort_dataset_load(const char *location, ort_dataset **out, ort_error *err);
/* As ort_dataset_load, but a location that is new or empty gives version 0, ready for a first commit. */
ORTHANT_MUST_USE ort_status ort_dataset_open_to_write(const char *location, ort_dataset **out, ort_error *err);
/* With the flags of ort_store_open. */
ORTHANT_MUST_USE ort_status ort_dataset_open_as(const char *location, unsigned flags, ort_dataset **out,
                                                ort_error *err);
/* The same for writing to a dataset that must exist. */
ORTHANT_MUST_USE ort_status ort_dataset_open_to_change(const char *location, unsigned flags, ort_dataset **out,
                                                       ort_error *err);
/* In a store that it only borrows. With no `version`, the newest. */
ORTHANT_MUST_USE ort_status ort_dataset_open_in(ort_store *store, uint64_t version, ort_dataset **out, ort_error *err);

ORTHANT_MUST_USE ort_status ort_dataset_column(ort_dataset *dataset, size_t position, const ort_column **out,
                                               ort_error *err);
/* The position of the first column whose name is not below `name`. */
ORTHANT_MUST_USE ort_status ort_dataset_seek(ort_dataset *dataset, const char *name, size_t *position, ort_error *err);
/* Gives NULL if there is none. */
ORTHANT_MUST_USE ort_status ort_dataset_find(ort_dataset *dataset, const char *name, const ort_column **out,
                                             ort_error *err);

/* What the next version holds. */
typedef struct ort_contents {
    ort_layout layout;
    const ort_column *columns; /* sorted by name */
    size_t column_count;
    const ort_buffer *provenance;
    bool is_grid; /* if so, these take the place of the layout */
    const ort_dimension *dimensions;
    size_t dimension_count;
    int growing;
    uint64_t kept_steps; /* of an append: the rows, or steps of the growing dimension, that were there before */
} ort_contents;

/* Stores the directory and the manifest of the version after `base`, for write/commit.h. It gets the named abstracts of
 * `listing`, which may be NULL. */
ORTHANT_MUST_USE ort_status ort_manifest_write(const ort_dataset *base, ort_object_writer *writer,
                                               const ort_contents *contents, const ort_dataset *listing, ort_ref *out,
                                               ort_error *err);

/* A version whose objects are all stored. */
typedef struct ort_commit {
    ort_ref manifest;
    uint64_t version;
    uint64_t oldest_version;   /* of a new dataset */
    const ort_buffer *objects; /* the uint64_t numbers of those that `base` does not use */
    unsigned format;           /* of a copy, which keeps its source's; 0 is the newest */
} ort_commit;

/* For a writer that finds `head` changed by a gc: ORTHANT_CONFLICT if that may be removing any of these new objects. */
ORTHANT_MUST_USE ort_status ort_check_unswept(ort_store *store, const ort_head *head, const ort_buffer *objects,
                                              ort_error *err);

/* Swaps the head. It goes on past a gc that spared the objects, and gives ORTHANT_CONFLICT to the loser of a race. */
ORTHANT_MUST_USE ort_status ort_dataset_publish(const ort_dataset *base, const ort_commit *commit, bool *published,
                                                ort_error *err);
