/* updates.h: brings a dataset's defined columns and named abstracts up to date, as part of each commit. */
#pragma once

#include "abstracts/request.h"
#include "write/commit.h"

/* Tells a commit's caller that another writer committed first. */
typedef struct ort_race {
    bool is_lost;
    ort_ref manifest; /* of the contents that were not committed, which can be read until their writer is closed */
} ort_race;

/* How the next commit of a dataset treats its abstracts and defined columns. */
typedef struct ort_abstract_updates {
    int threads;
    void (*on_message)(void *context, const char *message); /* told of abstracts that go out of date; may be NULL */
    void *context;
    ort_abstract_requests requests; /* borrowed: abstracts to make or drop in the same version */
    uint64_t memory;                /* for making abstracts; 0 means 1 GiB */
    bool keeps_cells; /* only the layout changes, so an abstract that cannot be made again is still true */
    /* The cluster that makes the requested abstracts, or NULL. Only for ort_commit_abstracts. */
    const char *cluster;
    const struct ort_runner *runner;
    const ort_named_dataset *others; /* the grids that the requests' scripts may read */
    size_t other_count;
    struct ort_definition_list *columns; /* the definitions of the next version; NULL keeps the dataset's */
    ort_dataset *viewed;                 /* the real dataset, if an append writes to a view of it */
    ort_race *race;                      /* may be NULL */
} ort_abstract_updates;

/* Makes the dataset's commits follow `updates`, which it borrows. NULL ends that. */
void ort_dataset_use_updates(ort_dataset *dataset, const ort_abstract_updates *updates);
/* Gives a dataset that has no updates some, with the scope's threads and listener, until the scope ends. */
void ort_scope_update_abstracts(ort_scope *scope, ort_dataset *dataset);
/* As ort_scope_update_abstracts, and gives the next version these defined columns. NULL means none. */
void ort_scope_define(ort_scope *scope, ort_dataset *dataset, struct ort_definition_list *columns);

/* Fails now for a request that the commit would refuse by its name or its flags. */
ORTHANT_MUST_USE ort_status ort_abstract_updates_check(ort_dataset *base, const ort_abstract_requests *requests,
                                                       ort_error *err);

/* Commits a version that differs only by the requested abstracts. */
ORTHANT_MUST_USE ort_status ort_commit_abstracts(ort_dataset *base, const ort_abstract_updates *updates,
                                                 ort_error *err);
