#include "formats/netcdf/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void ort_netcdf_lock(void) { pthread_mutex_lock(&lock); }
void ort_netcdf_unlock(void) { pthread_mutex_unlock(&lock); }

ort_status ort_netcdf_load(const ort_netcdf **out, ort_error *err) {
    static const char *const names[] = {ORTHANT_NETCDF_FUNCTIONS(ORTHANT_NAME_OF) NULL};
    static ort_netcdf loaded;
    static ort_library library = {ORTHANT_NETCDF_SONAME, "NetCDF files need libnetcdf", names, &loaded};
    ORTHANT_TRY(ort_library_load(&library, err));
    /* At exit HDF5 would close a file that a full disk has made us abandon, and crash. */
    int (*skip_clean_up)(void) = dlsym(loaded.handle = library.handle, "H5dont_atexit");
    if (skip_clean_up) skip_clean_up();
    /* libnetcdf silences HDF5 only on the first thread that calls it. */
    int (*set_printer)(int64_t, void *, void *) = dlsym(library.handle, "H5Eset_auto2");
    if (set_printer) set_printer(0, NULL, NULL);
    *out = &loaded;
    return ORTHANT_OK;
}

/* The same file by a name that no URL has: it starts with "/" or "./", and holds no "//". */
static bool spell_as_local(const char *path, char out[PATH_MAX]) {
    size_t size = 0;
    if (*path != '/') out[size++] = '.';
    out[size++] = '/';
    for (; *path && size < PATH_MAX - 1; path++)
        if (*path != '/' || out[size - 1] != '/') out[size++] = *path;
    out[size] = 0;
    return !*path;
}

int ort_netcdf_open(const ort_netcdf *library, const char *path, int *id) {
    char local[PATH_MAX];
    return spell_as_local(path, local) ? library->nc_open(local, NC_NOWRITE, id) : ENAMETOOLONG;
}

int ort_netcdf_create(const ort_netcdf *library, const char *path, int mode, int *id) {
    char local[PATH_MAX];
    return spell_as_local(path, local) ? library->nc_create(local, mode, id) : ENAMETOOLONG;
}
