/* query.h: the options of a query or a value script. */
#pragma once

#include "orthant.h"

/* Another grid, which the query knows by `name`. */
typedef struct ort_named_dataset {
    const char *name;
    ort_dataset *dataset;
} ort_named_dataset;

/* All zeros gives the defaults. */
typedef struct ort_query_options {
    const char *name;            /* what messages call the query, such as its file's name */
    const char *const *settings; /* "NAME=LITERAL": locals assigned before the first line */
    size_t setting_count;
    const ort_named_dataset *others;
    size_t other_count;
    size_t memory;    /* bytes of results, past which they spill to files under TMPDIR; 0: 1 GiB */
    int threads;      /* 0: one for each core */
    bool approximate; /* give estimates with bounds */
    double tolerance; /* the bounds' largest relative distance from an estimate; infinite: read no leaf */
    bool no_prune;    /* ignore the abstracts; the answer is the same */
    bool remember;    /* cache which leaves fail its conditions, so that later queries skip them */
    bool explain;     /* give the plan and what it would read, in place of results */

    /* May be NULL. Receives warnings of likely mistakes that do not stop the query, on one of Orthant's threads. */
    void (*on_warning)(void *context, const char *message);
    void *context;
    /* May be NULL. Receives each approximate answer before the last, and must free it. */
    void (*on_estimate)(void *watcher, ort_results *estimate);
    void *watcher;

    const struct ort_abstract_requests *abstracts; /* to make along with a query; may be NULL */

    const char *cluster;             /* the STATE of a cluster to run on, or NULL */
    bool partial;                    /* a job that cannot go on returns the results of its committed tasks */
    const struct ort_runner *runner; /* runs value scripts on that cluster: see exec/runner.h */
    bool is_on_frame;                /* the dataset is a composite's temporary grid, which has only axes */
    /* May be NULL. The calibration files that travel with a job, each a text for its name and one for its bytes. The
     * compiler looks here first, and adds those that it had to read. */
    struct ort_buffer *carried_files;
    uint64_t first_row; /* a value script on events runs only from this row on */
} ort_query_options;
