/* build_options.h: turns the options of a build or a reorganisation into those of the writers. */
#pragma once

#include "options/build.h"
#include "write/table_writer.h"

struct ort_build_progress {
    double done; /* from 0 to 1 */
    const char *file;
    bool is_grid;
    uint64_t rows_added; /* or cells */
    size_t files_skipped;
    size_t files_known; /* that an append left out, since the dataset has them */
    bool is_unchanged;  /* it has them all, so no version was made */
    ort_table_size size;
};

/* Refuses options that are for the other kind of data, or that do not go together. */
ORTHANT_MUST_USE ort_status ort_build_check_options(const ort_build_options *options, bool is_grid, ort_error *err);
/* Puts the options that later writers keep to in a provenance's "packing". */
ORTHANT_MUST_USE ort_status ort_build_choose_packing(const ort_build_options *options, json_t *provenance,
                                                     ort_error *err);
/* For a table writer that keeps to that. It borrows from the provenance. */
ort_table_options ort_build_table_options(const ort_build_options *options, const json_t *provenance);
