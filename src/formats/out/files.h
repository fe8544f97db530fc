/* files.h: the writers of files. Each makes `path`, which must be new, and leaves the clearing up to its caller. */
#pragma once

#include "formats/arrow/export.h"
#include "formats/out/rows.h"

/* The grid as a file stores it: packed again where that is exact, with fill values where cells are missing, and with
 * attributes to match. It reads a variable through, where that decides how it can be stored. */
ort_grid *ort_grid_encoded(ort_scope *scope, ort_grid *grid, bool is_netcdf);

/* The writers of the rows in registry.c. Only ROOT takes more than one table. */
void ort_write_netcdf(ort_scope *scope, const char *path, ort_grid *grid);
void ort_write_zarr(ort_scope *scope, const char *path, ort_grid *grid);
void ort_write_csv(ort_scope *scope, const char *path, ort_rows *const *tables, size_t count);
void ort_write_parquet(ort_scope *scope, const char *path, ort_rows *const *tables, size_t count);
void ort_write_root(ort_scope *scope, const char *path, ort_rows *const *tables, size_t count);

/* The path's extension gives the format. */
void ort_write_plot(ort_scope *scope, const char *path, const ort_arrow_node *results, size_t count);

enum { ORTHANT_TILE_CELLS = 1 << 22 };
