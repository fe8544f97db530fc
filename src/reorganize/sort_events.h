/* sort_events.h: a table's events in the order of a script's value, however many they are. What does not fit in memory
 * goes to a temporary file in sorted runs, which are then merged. */
#pragma once

#include "dataset/dataset.h"
#include "formats/out/rows.h"
#include "options/query.h"

/* Gives all the columns, `row.file` too. Equal keys keep their order, and events for which the script
 * ends without a value come last. It takes about half of `memory`, and leaves the rest for a writer. */
ort_rows *ort_rows_sorted(ort_scope *scope, ort_dataset *dataset, const char *script, const ort_query_options *options,
                          uint64_t memory);
