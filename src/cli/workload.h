/* workload.h: the options that build and reorganize share for a workload. All zeros is none. */
#pragma once

#include "cli/cli.h"
#include "cli/others.h"
#include "ingest/build_options.h"

typedef struct ort_workload_words {
    ort_others others;
    ort_buffer settings;
    ort_arena texts;
    bool takes_operands; /* after --workload, until the next option */
} ort_workload_words;

/* Sets `taken` if the argument was --workload, one of the files after it, --with or --set. */
ORTHANT_MUST_USE ort_status ort_workload_take(ort_workload_words *words, const ort_argument *argument,
                                              ort_build_choices *choices, bool *taken, ort_error *err);
/* Gives every query the grids and settings, once all the arguments are taken. */
ORTHANT_MUST_USE ort_status ort_workload_finish(const ort_workload_words *words, ort_workload *workload,
                                                ort_error *err);
void ort_workload_words_free(ort_workload_words *words);

#define ORTHANT_WORKLOAD_HELP \
    "  --workload QUERY.py...  choose the layout that these queries read fastest, and print their cost\n" \
    "  --device DEVICE         that they will read from: disk, object or tape (default: where DATASET is)\n" \
    "  --with NAME=DATASET     another grid, for them\n" \
    "  --set NAME=LITERAL      assign a name before their first lines\n"
