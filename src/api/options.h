/* options.h: what lies behind ort_options. */
#pragma once

#include "base/arena.h"
#include "base/caller.h"
#include "derive/subset.h"
#include "ingest/build.h"

typedef struct ort_choice {
    const char *name, *value;
} ort_choice;

struct ort_options {
    ort_caller caller; /* first, so that a thread's caller leads to its options */
    ort_arena texts;
    ort_buffer choices;                   /* every ort_choice, in order: a build reads its own from these */
    ort_buffer settings, columns, others; /* behind the lists in `subset` */
    ort_subset_options subset;            /* it holds those of every operation, and of a query */
    const char *out;
};
