/* classify.h: the abstract of a grid's regions: the connected sets of cells that a classifier scores above 0. */
#pragma once

#include "abstracts/kind.h"
#include "abstracts/regions/table.h"
#include "options/operation.h"
#include "orthant_arrow.h"

extern const ort_abstract_kind ort_classify_kind;

/* Makes one from scores that were computed elsewhere, from the variables `sources`: see ort_dataset_write_regions. */
ORTHANT_MUST_USE ort_status ort_store_regions(ort_dataset *grid, const char *name, struct ArrowArrayStream *scores,
                                              const char *const *sources, size_t source_count,
                                              const ort_operation_options *options, ort_error *err);

/* The dimensions that such an abstract's regions span, as a program that the caller frees. */
ort_program *ort_regions_space(ort_scope *scope, ort_dataset *grid, const ort_named *named, bool *is_lossy);
