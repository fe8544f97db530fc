/* query.h: compiles and runs a query, for the command and the public interface alike. */
#pragma once

#include "abstracts/regions/find.h"

/* `options` may be NULL. */
ORTHANT_MUST_USE ort_status ort_query(ort_dataset *dataset, const char *text, const ort_query_options *options,
                                      ort_results **out, ort_error *err);

/* Searches a grid's stored regions. Of `query`, only the threads, the memory and `no_prune` count. */
ORTHANT_MUST_USE ort_status ort_find(ort_dataset *dataset, const ort_find_options *options,
                                     const ort_query_options *query, ort_results **out, ort_error *err);
