/* attributes.h: attributes in the form that grid.h describes, and what the CF conventions make of them. */
#pragma once

#include "base/scope.h"
#include "formats/grid.h"
#include "formats/in/attributes.h"

/* The numbers of an attribute, in their own type. None if it is NULL or not numeric. */
ort_values ort_attribute_numbers(ort_scope *scope, const json_t *attribute);

/* Removes what describes how a file stored the values: packing, fills and ranges. */
void ort_drop_storage_attributes(json_t *attributes);
/* Removes the attributes that name other variables, or a place in the source file. */
void ort_drop_references(json_t *attributes);
/* Says that NaN marks the missing cells of a float variable that names no other mark. CDO needs to be told. */
void ort_declare_nan_missing(ort_scope *scope, ort_grid_variable *variable);

/* Sets the attribute "lossy" to the text that lists the errors of lossy inputs. Does nothing if `lossy` is NULL. */
void ort_state_lossy(ort_scope *scope, const char **attributes, const char *lossy);

/* The variable with the bounds of a coordinate, or -1. */
int ort_grid_bounds(ort_scope *scope, const ort_grid *grid, size_t coordinate);

/* Makes `variable` a time that counts as `clock` does, or in seconds since 1970 if its attributes have no units. */
void ort_describe_time(ort_scope *scope, ort_grid_variable *variable, ort_clock clock);
