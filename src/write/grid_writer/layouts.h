/* layouts.h: the leaf shape and the subdivision scheme of each variable, from the user's options or by default. */
#pragma once

#include "base/extensions.h"
#include "write/grid_writer.h"

/* The options, with dimensions as numbers. */
typedef struct ort_layout_rules {
    const ort_dimension *dimensions;
    int growing;
    uint64_t leaf_cells;    /* 0: not given */
    uint64_t *leaf_lengths; /* for each dimension, 0 where not given; NULL if none is */
    enum { ORTHANT_USUAL_SCHEME, ORTHANT_KD, ORTHANT_QUADTREE, ORTHANT_LISTED_SCHEME } scheme;
    size_t splits[ORTHANT_MAX_LEVELS], split_count; /* as listed */
    const ort_extension *extension;                 /* in place of that list; may be NULL */
} ort_layout_rules;

ORTHANT_MUST_USE ort_status ort_layout_rules_parse(const ort_grid_options *options, const ort_dimension *dimensions,
                                                   size_t count, int growing, ort_arena *arena, ort_layout_rules *out,
                                                   ort_error *err);

/* The rules are for fields. They do not cut up `an_axis`: a variable of one dimension that fields lie along. */
ORTHANT_MUST_USE ort_status ort_layout_choose(const ort_layout_rules *rules, const ort_variable_facts *facts,
                                              bool an_axis, ort_layout *out, ort_error *err);

/* Fails if the user has asked for something other than the layout that a variable has. */
ORTHANT_MUST_USE ort_status ort_layout_confirm(const ort_layout_rules *rules, const ort_variable_facts *facts,
                                               const ort_layout *stored, ort_error *err);

/* A layout as --leaf-shape and --scheme take it. Both texts end with a NUL. */
void ort_layout_spell(const ort_dimension *dimensions, const ort_variable_facts *facts, const ort_layout *layout,
                      ort_buffer *leaf_shape, ort_buffer *scheme);
