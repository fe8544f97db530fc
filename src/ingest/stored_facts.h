/* stored_facts.h: what the reader of an append is told of the dataset, so that it repeats no file and no file's name.
 */
#pragma once

#include "base/scope.h"
#include "dataset/dataset.h"

/* The JSON of `Stored` in python/orthant/readers/request.py. `provenance` is the dataset's. */
const char *ort_stored_facts(ort_scope *scope, ort_dataset *dataset, json_t *provenance);
