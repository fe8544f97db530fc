/* file.h: an open NetCDF file, for the parts of its reader. Their callers hold ort_netcdf_lock. */
#pragma once

#include <sys/stat.h>

#include "formats/in/array_file.h"
#include "formats/netcdf/library.h"

typedef struct ort_netcdf_file {
    ort_array_file file;
    const ort_netcdf *library;
    int id; /* -1 while closed. It is reopened only if libnetcdf must read, which is slow to open files */
    const ort_file_array *last_read;
    struct stat as_described;
    struct ort_deflated *deflated;
} ort_netcdf_file;

typedef struct ort_netcdf_address {
    int group; /* its id less the file's, which changes with each opening */
    int variable;
    const char *folder, *name; /* in HDF5 */
    nc_type type;
    size_t text_length; /* of each string, for an array of chars */
} ort_netcdf_address;

/* Converts libnetcdf's status. Clear errno before the call, since only errno tells damage from a failed system call. */
ORTHANT_MUST_USE ort_status ort_netcdf_check(const ort_netcdf_file *self, int code, ort_error *err);
/* Fills in the dimensions, the arrays and the attributes. */
ORTHANT_MUST_USE ort_status ort_netcdf_describe(ort_netcdf_file *self, ort_error *err);
/* Has libnetcdf read the cells. */
ORTHANT_MUST_USE ort_status ort_netcdf_get(ort_netcdf_file *self, const ort_file_array *array, const ort_box *box,
                                           void *out, ort_error *err);

/* The same, but deflated chunks are inflated here, on all threads and several times as fast. */
ORTHANT_MUST_USE ort_status ort_deflated_read(ort_netcdf_file *self, const ort_file_array *array, const ort_box *box,
                                              void *out, ort_error *err);
void ort_deflated_close(ort_netcdf_file *self);
