/* others.h: the datasets that a command is given as NAME=DATASET. All zeros is none. */
#pragma once

#include "base/arena.h"
#include "dataset/dataset.h"
#include "options/query.h"

typedef struct ort_others {
    ort_named_dataset *items;
    size_t count;
    ort_arena names;
} ort_others;

/* Opens the dataset. `what` is the option, for messages. */
ORTHANT_MUST_USE ort_status ort_others_add(ort_others *others, const char *what, const char *text, ort_error *err);
void ort_others_close(ort_others *others);
