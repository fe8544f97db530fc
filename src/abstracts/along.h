/* along.h: makes named abstracts (stored summaries) during a query, from the leaves that the query reads anyway. */
#pragma once

#include "abstracts/request.h"

typedef ort_status (*ort_watched_scan)(void *context, const ort_leaf_watcher *watchers, size_t count, ort_error *err);

/* Runs `scan`, reads the leaves that it skipped, and commits the abstracts `options->abstracts` as one version. */
ORTHANT_MUST_USE ort_status ort_abstract_along(ort_dataset *dataset, const ort_query_options *options,
                                               ort_watched_scan scan, void *context, ort_error *err);
