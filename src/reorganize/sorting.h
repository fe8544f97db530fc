/* sorting.h: what --sort-by adds to a build or a reorganisation. */
#pragma once

#include "formats/out/rows.h"
#include "reorganize/arrangement.h"

/* Checks the sort key's syntax, which is all that can be checked before there is a dataset to compile it against. */
void ort_check_sort_syntax(ort_scope *scope, const char *script);

/* The events of `from` in their new order. */
ort_rows *ort_sorted_events(ort_scope *scope, ort_dataset *from, const ort_build_options *options);

/* The provenance of `into` once it has the sorted events. `own` is that of those events alone, unsorted. */
json_t *ort_sorted_provenance(ort_scope *scope, const ort_dataset *from, ort_dataset *into, json_t *own,
                              const ort_build_options *options);
