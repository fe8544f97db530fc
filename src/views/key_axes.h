/* key_axes.h: turns the `by=` keys of grouped results into the dimensions of a grid. */
#pragma once

#include "formats/out/assembly.h"
#include "views/results.h"

/* Maps the groups of one result to cells of the grid. */
typedef struct ort_placement {
    const ort_result *result;
    ort_variable_facts keys;
    const uint32_t *steps[ORTHANT_MAX_KEYS]; /* for each key: the grid index of each of its values */
    uint64_t lengths[ORTHANT_MAX_KEYS];
    uint64_t cells; /* the number of cells; if it equals that of groups, group i is in cell i */
} ort_placement;

/* Adds a dimension and a coordinate for each key name, with the sorted values that occur in any of the results. Returns
 * a placement for each result. */
ort_placement *ort_place_groups(ort_assembly *assembly, const ort_result *results, size_t count);

/* Returns the index of a group's cell in C order. It increases with the group's number. */
static inline uint64_t ort_group_cell(const ort_placement *placement, size_t group) {
    uint64_t cell = 0;
    for (unsigned k = 0; k < placement->keys.rank; k++)
        cell = cell * placement->lengths[k] + placement->steps[k][ort_key_position(placement->result, k, group)];
    return cell;
}

/* Describes a result's key or field as a grid variable. The caller sets its dimensions. */
ort_grid_variable ort_result_variable(ort_scope *scope, const ort_result *result, const ort_array *array,
                                      const char *name);
