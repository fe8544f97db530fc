/* stored_facts.h: describes a dataset to the reader of an append, so that it repeats no file and no file name. */
#pragma once

#include "base/scope.h"
#include "dataset/dataset.h"

/* The JSON of `Stored` in python/orthant/readers/request.py. `provenance` is the dataset's. */
const char *ort_stored_facts(ort_scope *scope, ort_dataset *dataset, json_t *provenance);
