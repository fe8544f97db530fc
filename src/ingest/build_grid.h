/* build_grid.h: the half of ort_build that is for NetCDF files and Zarr stores. */
#pragma once

#include "ingest/build.h"

ORTHANT_MUST_USE ort_status ort_build_grid(ort_dataset *dataset, const ort_build_options *options,
                                           ort_build_progress *summary, ort_error *err);
