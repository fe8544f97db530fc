/* grid_repeats.h: keeps a grid file from being added twice.
 *
 * The merge knows a repeat by its times. A file without times would join after the dataset's last step again, so it is
 * known by a digest, which its record among the provenance's sources keeps. */
#pragma once

#include <jansson.h>

#include "formats/grid.h"

/* All zeros knows no file. */
typedef struct ort_grid_repeats {
    ort_hashset named;       /* the devices and inodes so far */
    json_t *digests, *paths; /* as keys: of the dataset's sources that have a digest, and of those that have none */
} ort_grid_repeats;

/* Loads the sources of the dataset that is appended to. */
ORTHANT_MUST_USE ort_status ort_grid_repeats_learn(ort_grid_repeats *repeats, ort_dataset *dataset, ort_error *err);
void ort_grid_repeats_free(ort_grid_repeats *repeats);

/* Whether this was called for the same file before, by any path or link. */
ORTHANT_MUST_USE ort_status ort_grid_file_named_before(ort_grid_repeats *repeats, const char *path, bool *named,
                                                       ort_error *err);

/* Of the bytes of a file or a Zarr store, and of the names of the variables that `grid` takes from it. It is empty if
 * the grid has no steps, or has times. */
ORTHANT_MUST_USE ort_status ort_grid_file_digest(const char *path, const ort_grid *grid, ort_short_text *out,
                                                 ort_error *err);
/* Whether the dataset has the file with this digest. Fails if it has one of this path, whose digest is not known. */
ORTHANT_MUST_USE ort_status ort_grid_file_is_known(const ort_grid_repeats *repeats, const char *path,
                                                   const char *digest, bool *known, ort_error *err);
