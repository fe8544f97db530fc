/* arrangement.h: a dataset's layouts and packing, either the present ones or a candidate.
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
/* Whether a variable can be laid out: it is neither a scalar nor the axis of other variables. */
bool ort_is_field(ort_scope *scope, ort_dataset *dataset, const ort_column *variable);

ort_arrangement ort_arrangement_of(ort_scope *scope, ort_dataset *dataset);
/* The dataset's present arrangement, changed where the options say so. */
ort_arrangement ort_arrangement_asked(ort_scope *scope, ort_dataset *dataset, const ort_build_options *options);

/* A variable's layout with the leaves of `model`, and its splits as far as they go. The defaults fill in lengths of 0,
 * and all the splits if there are none. */
ort_layout ort_layout_completed(ort_scope *scope, const ort_dataset *dataset, const ort_column *variable,
                                const ort_layout *model);
/* A variable's layout with the leaf shape of `leaves`, split as --scheme says. */
ort_layout ort_layout_asked(ort_scope *scope, const ort_dataset *dataset, const ort_column *variable,
                            const ort_layout *leaves, const char *scheme);

/* The bytes that the writer may use, in a rewrite that must stay within `memory`. */
static inline uint64_t ort_rewriting_memory(uint64_t memory) { return (memory - (64 << 20)) / 4 * 3; }
