/* recipe.h: where each cell of a merge lies, as bytes. With that, another machine reads a box of the merged grid and
 * opens only the files that hold it. docs/reference/format.md has the bytes. */
#pragma once

#include "formats/in/merge.h"

/* All zeros is a recipe without files. The owner frees `stamps`. */
typedef struct ort_recipe {
    ort_merge *merge;  /* that has been finished */
    ort_buffer stamps; /* for each of its files, what ort_file_stamp gave before that was opened */
} ort_recipe;

/* A hash of the size and time of a file, or of all that is in a Zarr store. */
uint64_t ort_file_stamp(const char *path);

ORTHANT_MUST_USE ort_status ort_recipe_write(const ort_recipe *recipe, ort_buffer *out, ort_error *err);
/* Fails if a file has changed since it was stamped. */
ORTHANT_MUST_USE ort_status ort_recipe_check_files(const ort_recipe *recipe, ort_error *err);

/* What a node needs to read cells by a recipe. All is borrowed until the grid is closed. */
typedef struct ort_recipe_means {
    ort_dataset *dataset; /* the version that was merged with the files; may be NULL */
    ort_python *zarr;     /* a reader that is running, or zeros; it gets the one that is left running */
    int threads;
} ort_recipe_means;

/* Whether cells of one variable can be copied to a place of this rank and type. */
bool ort_variable_suits(const ort_grid_variable *from, unsigned rank, ort_dtype to);

/* A grid of one of the merge's variables, with neither names nor dimensions. Threads may each read their own. */
ORTHANT_MUST_USE ort_status ort_grid_of_recipe(ort_cursor recipe, size_t variable, ort_recipe_means means,
                                               ort_grid **out, ort_error *err);
/* How many of the cells that were read from such a grid its valid range has masked. */
uint64_t ort_recipe_masked(const ort_grid *grid);
/* Adds a node's count of masked cells to the merge's total for a variable. */
ORTHANT_MUST_USE ort_status ort_recipe_add_masked(const ort_recipe *recipe, const char *variable, uint64_t count,
                                                  ort_error *err);
