/* coordinates.h: how the variables of a grid describe one another. */
#pragma once

#include <jansson.h>

#include "formats/grid.h"

/* These give -1 if there is none. */
int ort_cf_find_variable(const ort_grid *grid, const char *name, size_t length);
int ort_cf_find_dimension(const ort_grid *grid, const char *name);
int ort_cf_coordinate(const ort_grid *grid, int dimension);
/* A time along that dimension alone that is not its coordinate. */
int ort_cf_auxiliary_time(const ort_grid *grid, int dimension);
/* Strings along that dimension alone that are named for its times, as WRF's Times is. */
int ort_cf_date_texts(const ort_grid *grid, int dimension);
/* The place of a dimension among a variable's. */
int ort_cf_axis_of(const ort_variable_facts *facts, int dimension);

/* `name` is without that of its group. */
bool ort_cf_is_longitude(const char *name, const json_t *attributes);
bool ort_cf_is_latitude(const char *name, const json_t *attributes);

/* The attributes that name other variables; it ends with NULL. The first three name bounds. */
extern const char *const ort_cf_references[];
/* Steps through the names in such an attribute, and gives the next one's length, or 0. */
size_t ort_cf_next_name(const char **text);

/* The role that a variable has for the others. */
typedef enum ort_cf_use { ORTHANT_CF_DATA, ORTHANT_CF_AUXILIARY, ORTHANT_CF_BOUNDS, ORTHANT_CF_COORDINATE } ort_cf_use;
/* Marks in `uses` the variables that describe this one, and those that describe them. */
ORTHANT_MUST_USE ort_status ort_cf_mark_uses(const ort_grid *grid, size_t variable, uint8_t *uses, ort_error *err);

ort_box ort_cf_whole(const ort_grid *grid, size_t variable);
/* Puts 8 bytes in `out` for each cell: a string, or a float64, which is NaN if it is missing and a moment if the
 * variable is a time. */
ORTHANT_MUST_USE ort_status ort_cf_read_meaning(ort_grid *grid, size_t variable, const ort_box *box, ort_buffer *out,
                                                ort_error *err);
