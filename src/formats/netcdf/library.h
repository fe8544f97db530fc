/* library.h: libnetcdf, loaded when it is first needed. With all that it depends on it takes longer to load than
 * many queries take to run. It is not thread-safe: one thread at a time may call it. */
#pragma once

#include <netcdf.h>
#include <netcdf_filter.h>

#include "base/buffer.h"
#include "base/library.h"

// clang-format off
#define ORTHANT_NETCDF_FUNCTIONS(X) \
    X(nc_open) X(nc_create) X(nc_close) X(nc_sync) X(nc_strerror) \
    X(nc_inq_format) X(nc_inq_grps) X(nc_inq_grpname) X(nc_inq_dim) X(nc_inq_dimids) X(nc_inq_unlimdims) \
    X(nc_inq_varids) X(nc_inq_var) X(nc_inq_varndims) X(nc_inq_var_chunking) X(nc_inq_varnatts) X(nc_inq_attname) \
    X(nc_inq_att) X(nc_inq_user_type) X(nc_inq_var_filter_ids) \
    X(nc_get_att) X(nc_get_vara) X(nc_free_string) X(nc_set_var_chunk_cache) \
    X(nc_def_dim) X(nc_def_var) X(nc_def_var_deflate) X(nc_def_var_chunking) X(nc_def_var_fill) X(nc_set_fill) \
    X(nc_put_att) X(nc_put_att_text) X(nc_put_att_string) X(nc_enddef) X(nc_put_vara)
// clang-format on

/* Each member has the name and the type of the library's function. */
typedef struct ort_netcdf {
    ORTHANT_NETCDF_FUNCTIONS(ORTHANT_POINTER_TO)
    void *handle; /* from dlopen */
} ort_netcdf;

ORTHANT_MUST_USE ort_status ort_netcdf_load(const ort_netcdf **out, ort_error *err);

/* The NetCDF reader and writer hold this lock for every call of libnetcdf or HDF5, ort_netcdf_load included. It is not
 * recursive, so they release it before they read any other file or grid. */
void ort_netcdf_lock(void);
void ort_netcdf_unlock(void);

/* nc_open for reading and nc_create, for a file on this machine even if its name looks like a URL. They give
 * libnetcdf's status. */
int ort_netcdf_open(const ort_netcdf *library, const char *path, int *id);
int ort_netcdf_create(const ort_netcdf *library, const char *path, int mode, int *id);
