/* classify.h: the named abstract that stores a grid's regions: connected sets of cells that a script scores above 0. */
#pragma once

#include "abstracts/kind.h"
#include "abstracts/regions/table.h"
#include "options/operation.h"
#include "orthant_arrow.h"

extern const ort_abstract_kind ort_classify_kind;

/* Stores the regions abstract `name` from a stream of scores that the caller computed from the variables `sources`. */
ORTHANT_MUST_USE ort_status ort_store_regions(ort_dataset *grid, const char *name, struct ArrowArrayStream *scores,
                                              const char *const *sources, size_t source_count,
                                              const ort_operation_options *options, ort_error *err);

/* Returns a program whose `space` has the dimensions that the abstract's regions span. The caller frees it. */
ort_program *ort_regions_space(ort_scope *scope, ort_dataset *grid, const ort_named *named, bool *is_lossy);
