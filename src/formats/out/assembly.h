/* assembly.h: a grid put together from variables that each have their own source, and helpers for reading grids.
 * An assembly belongs to its scope, and needs no closing. */
#pragma once

#include "base/scope.h"
#include "formats/in/cf/coordinates.h"
#include "tree/cells.h"

/* As ort_grid.read, but `states` is never NULL, and need not be set for floats. It may not raise. */
typedef ort_status (*ort_box_reader)(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err);

typedef struct ort_assembly {
    ort_grid grid;
    ort_scope *scope;
    ort_buffer *dimensions, *variables, *sources, *states;
    ort_strings *strings;
    ort_hashset by_name;
} ort_assembly;

ort_assembly *ort_assembly_make(ort_scope *scope, const char *attributes);
/* The number of the dimension of that name, which is added if it is new. */
uint16_t ort_assembly_dimension(ort_assembly *assembly, const char *name, uint64_t length);
/* A variable of another grid, with its dimensions numbered as the assembly's. Those that are new are added. */
ort_grid_variable ort_assembly_adopt(ort_assembly *assembly, const ort_grid *grid, ort_grid_variable variable);

void ort_assembly_add(ort_assembly *assembly, ort_grid_variable variable, ort_box_reader read, void *context);
/* `values` are borrowed, lie in C order, and are all present. */
void ort_assembly_add_array(ort_assembly *assembly, ort_grid_variable variable, const void *values);
void ort_assembly_borrow(ort_assembly *assembly, ort_grid *grid, size_t variable);
/* Gives a variable other values, of another type. */
void ort_assembly_refill(ort_assembly *assembly, size_t variable, ort_dtype dtype, ort_box_reader read, void *context);
static inline ort_grid_variable *ort_assembly_variable(ort_assembly *assembly, size_t variable) {
    return (ort_grid_variable *)assembly->variables->bytes + variable;
}

/* -1 if there is none, or `name` is NULL. */
int ort_grid_find(const ort_grid *grid, const char *name);

/* The box of all of a variable's cells. Its size is 1 in the dimensions past the variable's rank. */
ort_box ort_grid_whole(const ort_grid *grid, const ort_variable_facts *facts);
/* Sets `cells` from the sizes. */
ort_box ort_box_counted(ort_box box, unsigned rank);
/* Moves `at`, which starts as zeros, to the next position within `size` in C order. False after the last. */
bool ort_next_position(uint64_t *at, const uint64_t *size, unsigned rank);

/* The first of the slabs that cut `whole` into runs of at most `cells` in C order. A smaller slab divides a larger. */
ort_box ort_first_slab(const ort_box *whole, unsigned rank, uint64_t cells);
/* The first of the tiles that cut `whole`. Tiles are several steps thick, so each leaf is decoded about once. */
ort_box ort_first_tile(const ort_box *whole, unsigned rank, uint64_t cells);
/* Moves `slab` to the next slab or tile shaped like `first`. Its `cells` is 0 after the last. */
void ort_next_slab(const ort_box *whole, unsigned rank, const ort_box *first, ort_box *slab);

/* Reads a box into a buffer. The values are valid until `into` changes. */
ort_values ort_grid_read_box(ort_scope *scope, ort_grid *grid, size_t variable, const ort_box *box, ort_buffer *into);
/* The same for numbers, as float64. */
double *ort_grid_read_floats(ort_scope *scope, ort_grid *grid, size_t variable, const ort_box *box, ort_buffer *into);
