/* options.h: the fields behind ort_options, which the rows of table.c fill. All texts and lists belong to its arena. */
#pragma once

#include "base/arena.h"
#include "base/caller.h"
#include "options/admin.h"
#include "options/build.h"
#include "options/operation.h"
#include "options/table.h"

typedef struct ort_given_option {
    const char *name, *value; /* a flag's value is NULL */
} ort_given_option;

/* The options that only the command has. The C API refuses their names. */
typedef struct ort_command_options {
    ort_words with;            /* NAME=DATASET */
    const char *script, *name; /* -e and --name */
    const char *plot;
    bool json, recall;
    uint64_t timeout; /* milliseconds */
    ort_gc_options gc;
    ort_archive_options archive;
    const char *bind, *token_file;
    uint64_t port;
    struct ort_start_options {
        bool slurm;
        uint64_t nodes, local, cache_size, task_size;
        const char *scheduler, *cache, *interface;
        ort_words slurm_options;
    } cluster;
} ort_command_options;

struct ort_options {
    ort_caller caller; /* first, so that a thread's caller leads to its options */
    ort_arena arena;
    /* Everything that was set, in order. The options of an abstract or of a workload's query are told by that order. */
    ort_given_option *given;
    size_t given_count;
    bool is_for_command;

    ort_subset_options subset; /* it contains the options of every operation, and of a query */
    ort_build_options build;   /* incomplete: ort_options_for_build adds what it shares with queries */
    bool append;
    ort_find_options find;
    ort_words more_files; /* for ort_dataset_open, after the first */
    const char *out;
    ort_command_options command; /* must be last */
};

extern const ort_options ort_default_options;

/* Checks a value and copies it into the field of every row of that name. */
ORTHANT_MUST_USE ort_status ort_options_store(ort_options *options, const char *name, const char *value,
                                              ort_error *err);
size_t ort_times_given(const ort_options *options, const char *name);

/* Adds a copy of `item` to an array in the options' arena. `items` is the address of the array's pointer. */
ORTHANT_MUST_USE ort_status ort_options_append(ort_options *options, void *items, size_t *count, const void *item,
                                               size_t size, ort_error *err);
