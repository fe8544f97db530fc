/* opening.h: opens a command's dataset, or files in its place, and reads its queries. */
#pragma once

#include "cli/cli.h"

/* Whenever files are read, the dataset prints warnings, and on a terminal its progress. `tree` may be NULL. */
ORTHANT_MUST_USE ort_status ort_open_operands(const char *const *locations, size_t count, const char *tree, int threads,
                                              ort_dataset **out, ort_error *err);

/* Reads a query's file into `out`, and adds a NUL. "-" is standard input. */
ORTHANT_MUST_USE ort_status ort_read_script(const char *path, ort_buffer *out, ort_error *err);
