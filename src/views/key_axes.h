/* key_axes.h: the keys of grouped results as the dimensions of a grid. */
#pragma once

#include "formats/out/assembly.h"
#include "views/results.h"

/* Where the groups of one result lie. */
typedef struct ort_placement {
    const ort_result *result;
    ort_variable_facts keys;
    const uint32_t *steps[ORTHANT_MAX_KEYS]; /* along its dimension, for each of a key's values */
    uint64_t lengths[ORTHANT_MAX_KEYS];
    uint64_t cells; /* if there are as many groups, group i lies in cell i */
} ort_placement;

/* Adds a dimension and a coordinate for each name of a key, with the values that some group of some result has, rising.
 * Gives a placement for each result. */
ort_placement *ort_place_groups(ort_assembly *assembly, const ort_result *results, size_t count);

/* In C order. It rises with the group. */
static inline uint64_t ort_group_cell(const ort_placement *placement, size_t group) {
    uint64_t cell = 0;
    for (unsigned k = 0; k < placement->keys.rank; k++)
        cell = cell * placement->lengths[k] + placement->steps[k][ort_key_position(placement->result, k, group)];
    return cell;
}

/* A key or a field as a variable, but for its dimensions. */
ort_grid_variable ort_result_variable(ort_scope *scope, const ort_result *result, const ort_array *array,
                                      const char *name);
