/* commit.h: makes the next version of a dataset, with its defined columns and named abstracts up to date. Every change
 * goes through here. */
#pragma once

#include "abstracts/request.h"

/* What a commit tells of another writer's having been first. */
typedef struct ort_race {
    bool is_lost;
    ort_ref manifest; /* of the contents, which can be read until their writer is closed */
} ort_race;

/* A dataset's `updates` may point to one of these while it is changed. */
typedef struct ort_abstract_updates {
    int threads;
    void (*on_message)(void *context, const char *message); /* hears of abstracts that lapse; may be NULL */
    void *context;
    ort_abstract_requests requests; /* borrowed: abstracts to make or drop in the same version */
    uint64_t memory;                /* for making them; 0: 1 GiB */
    bool keeps_cells; /* only their layout changes, so an abstract that cannot be made again is still true */
    /* May be NULL: see cluster/partials.h. Only for ort_commit_abstracts. */
    const char *cluster;
    const struct ort_abstract_host *host;
    const ort_named_dataset *others; /* for the scripts of the requests */
    size_t other_count;
    struct ort_definition_list *columns; /* the definitions of the next version; NULL: those of the dataset */
    ort_dataset *viewed;                 /* if the dataset is a view for an append: see ingest/target.h */
    ort_race *race;                      /* may be NULL */
} ort_abstract_updates;

/* Gives a dataset that has no upkeep the scope's threads and listener, until the scope ends. */
void ort_scope_update_abstracts(ort_scope *scope, ort_dataset *dataset);

/* The same, and gives the next version these definitions of columns. NULL: none. */
void ort_scope_define(ort_scope *scope, ort_dataset *dataset, struct ort_definition_list *columns);

/* Fails now for a request that the commit would refuse by its name or its flags. */
ORTHANT_MUST_USE ort_status ort_abstract_updates_check(ort_dataset *base, const ort_abstract_requests *requests,
                                                       ort_error *err);

/* Stores the directory and the manifest, and swaps the head. `base` goes on showing its own version.
 * Once `*published` is set the new objects must stay, even after a failure: the swap may have happened. */
ORTHANT_MUST_USE ort_status ort_dataset_commit(ort_dataset *base, ort_object_writer *writer,
                                               const ort_contents *contents, bool *published, ort_error *err);

/* A version that differs only by the upkeep's requests. */
ORTHANT_MUST_USE ort_status ort_commit_abstracts(ort_dataset *base, const ort_abstract_updates *updates,
                                                 ort_error *err);
