/* filters.h: HDF5's compression filters. Zstandard, Blosc and bzip2, which libnetcdf can write but reads only through
 * plugins, are decoded here. Any other is left to HDF5 and its plugins. */
#pragma once

#include "formats/netcdf/library.h"

/* Call it before a file is opened, since libnetcdf notes then which filters are missing. */
void ort_filters_register(const ort_netcdf *netcdf);

/* Loads the library that a filter needs, or fails with the filter's name and the cure. */
ORTHANT_MUST_USE ort_status ort_filter_require(unsigned id, ort_error *err);
