/* build_grid.h: the half of ort_build that is for grids. It merges the files and stores the result. */
#pragma once

#include "ingest/build.h"

ORTHANT_MUST_USE ort_status ort_build_grid(ort_dataset *dataset, const ort_build_options *options,
                                           ort_build_progress *summary, ort_error *err);
