#include "write/build_options.h"

#include <string.h>

#include "dataset/packing.h"
#include "formats/in/reading.h"

static const char *option_for_events(const ort_build_options *options) {
    return options->sort_by              ? "--sort-by"
           : options->tree               ? "--tree"
           : options->labels.count       ? "--label"
           : options->friend_count       ? "--friend"
           : options->pack_columns.count ? "--pack-columns"
                                         : NULL;
}

static const char *option_for_grids(const ort_grid_choices *grid) {
    return grid->leaf_shape           ? "--leaf-shape"
           : grid->scheme             ? "--scheme"
           : grid->order              ? "--order"
           : grid->criterion          ? "--criterion"
           : grid->spread >= 0        ? "--spread"
           : grid->error_bounds.count ? "--error-bound"
           : grid->transform          ? "--transform"
           : grid->overlap            ? "--overlap"
           : grid->ignore_valid_range ? "--ignore-valid-range"
                                      : NULL;
}

ort_status ort_build_check_options(const ort_build_options *options, bool is_grid, ort_error *err) {
    const char *misplaced = is_grid ? option_for_events(options) : option_for_grids(&options->grid);
    if (misplaced)
        return ort_fail(err, ORTHANT_INVALID, "%s is for %s, and %s", misplaced,
                        is_grid ? "events (ROOT, Parquet or Arrow)" : "grids (NetCDF or Zarr)",
                        options->files.count ? "these files are not"
                        : is_grid            ? "this is a grid"
                                             : "these are events");
    if (options->grid.criterion && options->grid.spread >= 0)
        return ort_fail(err, ORTHANT_INVALID, "give --spread or --criterion, not both");
    if (options->workload.device && !options->workload.count)
        return ort_fail(err, ORTHANT_INVALID, "--device is for the queries of a --workload, and there are none");
    return ort_packing_check_size(options->pack_bytes, options->memory, err);
}

static json_t *name_unless(const char *name, const char *usual) {
    return !name || strcmp(name, usual) == 0 ? json_null() : ort_json_text(name, strlen(name));
}

ort_status ort_build_choose_packing(const ort_build_options *options, json_t *provenance, ort_error *err) {
    const ort_grid_choices *grid = &options->grid;
    if (grid->order) ORTHANT_TRY(ort_packing_set(provenance, "order", name_unless(grid->order, "morton"), err));
    if (grid->criterion || grid->spread >= 0) {
        ORTHANT_TRY(ort_packing_set(provenance, "criterion", name_unless(grid->criterion, "none"), err));
        ORTHANT_TRY(
            ort_packing_set(provenance, "spread", grid->criterion ? json_null() : json_real(grid->spread), err));
    }
    ORTHANT_TRY(ort_packing_set_size(provenance, options->pack_bytes, err));
    return ort_packing_set_groups(provenance, options->pack_columns.items, options->pack_columns.count, err);
}

ort_table_options ort_build_table_options(const ort_build_options *options, const json_t *provenance) {
    const json_t *groups = ort_packing_get(provenance, "groups");
    return (ort_table_options){options->mode == ORTHANT_BUILD_APPEND,
                               options->leaf_rows,
                               options->memory,
                               options->threads,
                               .pack_bytes = ort_packing_size_within(provenance, options->memory),
                               .groups = groups ? groups : json_null()};
}
