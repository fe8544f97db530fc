/* dataset.h: one version of a dataset. Opening reads the head, which names the current version, and that version's
 * manifest. The columns' descriptions load a page at a time, on demand. docs/reference/format.md has the bytes.
 *
 * Ownership: columns belong to the dataset and live until it is closed. */
#pragma once

#include "dataset/column.h"
#include "dataset/head.h"

/* The columns in one directory page, and the codes of the two kinds of dataset. All are part of the format. */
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

/* Receives the commits of a dataset that has no head of its own, such as a grid inside a named abstract. */
typedef struct ort_stage {
    ort_object_writer *objects; /* takes ownership of the objects that those commits write */
    ort_ref manifest;           /* the manifest of the latest commit */
} ort_stage;

struct ort_contents;

struct ort_dataset {
    ort_store *store;
    ort_arena arena;
    ort_buffer stored_head; /* the head's bytes as read; empty if nothing has been committed */
    ort_head head;
    struct ort_column_source *source; /* for files opened in place: reads columns on demand; owned */
    bool owns_store;
    bool is_pinned;       /* a fixed version: opened as DATASET@N or DATASET#NAME */
    const char *abstract; /* NAME, if it was opened as DATASET#NAME */
    ort_ref manifest, previous;
    uint64_t time;    /* when this version was committed, in milliseconds since 1970 */
    uint64_t version; /* counts commits, from 1 */
    bool is_grid;
    ort_layout layout; /* for events only; each variable of a grid has its own layout */
    ort_dimension *dimensions;
    size_t dimension_count;
    int growing; /* the dimension that an append extends, or -1 */
    ort_ref provenance;
    size_t column_count; /* columns are sorted by name, bytewise */
    ort_directory_page *pages;
    ort_ref named_list; /* the stored list of named abstracts (summaries and indexes) */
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
/* Opens a dataset for writing. A new or empty location gives version 0, ready for a first commit. */
ORTHANT_MUST_USE ort_status ort_dataset_open_to_write(const char *location, ort_dataset **out, ort_error *err);
/* Opens a dataset, passing `flags` to ort_store_open. `location` may end with @VERSION or #ABSTRACT. */
ORTHANT_MUST_USE ort_status ort_dataset_open_as(const char *location, unsigned flags, ort_dataset **out,
                                                ort_error *err);
/* Opens a dataset for writing, with extra `flags` for ort_store_open. Fails unless it already exists. */
ORTHANT_MUST_USE ort_status ort_dataset_open_to_change(const char *location, unsigned flags, ort_dataset **out,
                                                       ort_error *err);
/* Opens the dataset in an open store, which it borrows. A `version` of 0 means the newest. */
ORTHANT_MUST_USE ort_status ort_dataset_open_in(ort_store *store, uint64_t version, ort_dataset **out, ort_error *err);

ORTHANT_MUST_USE ort_status ort_dataset_column(ort_dataset *dataset, size_t position, const ort_column **out,
                                               ort_error *err);
/* Finds the position of the first column whose name sorts at or after `name`. */
ORTHANT_MUST_USE ort_status ort_dataset_seek(ort_dataset *dataset, const char *name, size_t *position, ort_error *err);
/* Finds a column by name. Sets `*out` to NULL if there is none. */
ORTHANT_MUST_USE ort_status ort_dataset_find(ort_dataset *dataset, const char *name, const ort_column **out,
                                             ort_error *err);

/* The contents of a version that is about to be committed. */
typedef struct ort_contents {
    ort_layout layout;
    const ort_column *columns; /* sorted by name */
    size_t column_count;
    const ort_buffer *provenance;
    bool is_grid; /* if set, the next three members are used instead of `layout` */
    const ort_dimension *dimensions;
    size_t dimension_count;
    int growing;
    uint64_t kept_steps; /* for an append: the rows, or steps of the growing dimension, already stored */
} ort_contents;

/* Stores the column directory and the manifest of the version after `base`, without publishing it. The version takes
 * its named abstracts from `listing`, which may be NULL. */
ORTHANT_MUST_USE ort_status ort_manifest_write(const ort_dataset *base, ort_object_writer *writer,
                                               const ort_contents *contents, const ort_dataset *listing, ort_ref *out,
                                               ort_error *err);

/* A version whose objects are all stored, and which is ready to be published. */
typedef struct ort_commit {
    ort_ref manifest;
    uint64_t version;
    uint64_t oldest_version;   /* for a new dataset only: the oldest version that can be opened */
    const ort_buffer *objects; /* the uint64_t numbers of its objects that the base version does not use */
    unsigned format;           /* the format version, which a copy keeps from its source; 0 is the newest */
} ort_commit;

/* Call when a gc has changed `head` during a write. ORTHANT_CONFLICT if the gc may remove any of the new `objects`. */
ORTHANT_MUST_USE ort_status ort_check_unswept(ort_store *store, const ort_head *head, const ort_buffer *objects,
                                              ort_error *err);

/* Makes the commit current by swapping the head, retrying after a harmless gc. ORTHANT_CONFLICT if another writer came
 * first. `*published` is true if the commit may have taken effect, even after a failure. */
ORTHANT_MUST_USE ort_status ort_dataset_publish(const ort_dataset *base, const ort_commit *commit, bool *published,
                                                ort_error *err);
