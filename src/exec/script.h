/* script.h: a value script, whose last statement is its value for each row or cell. */
#pragma once

#include "dataset/dataset.h"
#include "options/query.h"
#include "result/groups.h"

typedef struct ort_script ort_script;

typedef struct ort_script_facts {
    ort_named_type value;
    size_t rank; /* on a grid: the loop's dimensions, as numbers of the dataset's */
    uint16_t dimensions[ORTHANT_MAX_DIMENSIONS];
    const ort_named_type *keys; /* of a script of keys */
    size_t key_count;
    double error;     /* the largest of the lossy variables that it reads */
    double max_error; /* how far they may take its value from that on the originals; infinite if that is not known */
    const struct ort_inputs *inputs; /* what it reads */
    const char *lossy;               /* as in ort_program */
    const struct ort_program *program;
} ort_script_facts;

/* Takes the values of `count` rows or cells. `places` rise: they are row numbers, or positions in C order over the
 * script's dimensions. `parts` are the lengths of each level of lists, as int64, and then the items. Rows that end
 * early, by `continue`, are not given. Threads call this at the same time, in no order; all is borrowed. */
typedef ort_status (*ort_script_taker)(void *context, size_t count, const int64_t *places, const ort_vector *parts,
                                       ort_error *err);

/* With `as_condition` the value is the last statement's truth, and only the rows in which it holds are given, so what
 * the abstracts rule out is never read. The dataset and the options are borrowed until the script is closed. */
ORTHANT_MUST_USE ort_status ort_script_open(ort_dataset *dataset, const char *text, const ort_query_options *options,
                                            bool as_condition, ort_script **out, ort_script_facts *facts,
                                            ort_error *err);
/* The value is one scalar or a tuple of them, and the taker gets a part for each. */
ORTHANT_MUST_USE ort_status ort_script_open_keys(ort_dataset *dataset, const char *text,
                                                 const ort_query_options *options, ort_script **out,
                                                 ort_script_facts *facts, ort_error *err);
/* Runs over the leaves that meet `window`, so it may give places outside it too. NULL: everything. */
ORTHANT_MUST_USE ort_status ort_script_run(ort_script *script, const ort_box *window, ort_script_taker take,
                                           void *context, ort_error *err);
void ort_script_close(ort_script *script); /* NULL is allowed */
