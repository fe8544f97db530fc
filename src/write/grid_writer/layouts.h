/* layouts.h: chooses each variable's leaf shape and the order of its tree's splits, from the options or by default. */
#pragma once

#include "base/extensions.h"
#include "write/grid_writer.h"

/* The parsed layout options, with dimensions as numbers instead of names. */
typedef struct ort_layout_rules {
    const ort_dimension *dimensions;
    int growing;
    uint64_t leaf_cells;    /* cells in a leaf; 0 if not given */
    uint64_t *leaf_lengths; /* a leaf's length along each dimension (0: not given); may be NULL */
    enum { ORTHANT_USUAL_SCHEME, ORTHANT_KD, ORTHANT_QUADTREE, ORTHANT_LISTED_SCHEME } scheme;
    size_t splits[ORTHANT_MAX_LEVELS], split_count; /* for ORTHANT_LISTED_SCHEME */
    const ort_extension *extension;                 /* a registered scheme to use instead; may be NULL */
} ort_layout_rules;

ORTHANT_MUST_USE ort_status ort_layout_rules_parse(const ort_grid_options *options, const ort_dimension *dimensions,
                                                   size_t count, int growing, ort_arena *arena, ort_layout_rules *out,
                                                   ort_error *err);

/* Chooses a variable's layout. The user's leaf sizes do not apply if it is `an_axis`: a 1-D coordinate or the like. */
ORTHANT_MUST_USE ort_status ort_layout_choose(const ort_layout_rules *rules, const ort_variable_facts *facts,
                                              bool an_axis, ort_layout *out, ort_error *err);

/* Fails if the user has asked for a layout that differs from the variable's `stored` one. */
ORTHANT_MUST_USE ort_status ort_layout_confirm(const ort_layout_rules *rules, const ort_variable_facts *facts,
                                               const ort_layout *stored, ort_error *err);

/* Writes a layout as NUL-terminated values for the options --leaf-shape and --scheme. */
void ort_layout_spell(const ort_dimension *dimensions, const ort_variable_facts *facts, const ort_layout *layout,
                      ort_buffer *leaf_shape, ort_buffer *scheme);
