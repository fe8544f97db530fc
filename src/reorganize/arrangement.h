/* arrangement.h: everything about where a dataset's values lie, as it is or as it might be.
 *
 * Ownership: all of it belongs to the scope. */
#pragma once

#include "base/scope.h"
#include "formats/in/reading.h"
#include "write/build_options.h"

typedef struct ort_arrangement {
    ort_layout *layouts; /* for each column, in the dataset's order; those of events are all alike */
    json_t *provenance;  /* the dataset's, with its own "packing" */
} ort_arrangement;

const ort_column *ort_scope_column(ort_scope *scope, ort_dataset *dataset, size_t position);
/* Whether layouts apply to a variable: they leave scalars alone, and the axes of others. */
bool ort_is_field(ort_scope *scope, ort_dataset *dataset, const ort_column *variable);

ort_arrangement ort_arrangement_of(ort_scope *scope, ort_dataset *dataset);
/* The dataset's, but for what the options name. */
ort_arrangement ort_arrangement_asked(ort_scope *scope, ort_dataset *dataset, const ort_build_options *options);

/* A variable's layout with the leaves of `model`, and its splits as far as they go. The defaults fill in lengths of 0,
 * and all the splits if there are none. */
ort_layout ort_layout_completed(ort_scope *scope, const ort_dataset *dataset, const ort_column *variable,
                                const ort_layout *model);
/* As the options "scheme" and "leaf-shape" would give it. */
ort_layout ort_layout_asked(ort_scope *scope, const ort_dataset *dataset, const ort_column *variable,
                            const ort_layout *leaves, const char *scheme);

/* What a rewrite within `memory` leaves to the writer. */
static inline uint64_t ort_rewriting_memory(uint64_t memory) { return (memory - (64 << 20)) / 4 * 3; }
