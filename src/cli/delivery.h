/* delivery.h: where a command puts a query's results. */
#pragma once

#include "options/options.h"

typedef struct ort_destination {
    bool as_json, replace;
    const char *out, *plot; /* may be NULL */
    ort_dataset *queried;   /* may be NULL */
} ort_destination;

static inline ort_destination ort_destination_of(const ort_options *options) {
    return (ort_destination){options->command.json, options->subset.operation.replace, options->out,
                             options->command.plot};
}

/* Fails before the query runs, if its results could not be put there. */
ORTHANT_MUST_USE ort_status ort_destination_check(const ort_destination *to, const ort_query_options *options,
                                                  ort_error *err);
ORTHANT_MUST_USE ort_status ort_deliver(const ort_results *results, const ort_destination *to,
                                        const ort_query_options *options, ort_error *err);
