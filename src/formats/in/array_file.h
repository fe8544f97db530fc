/* array_file.h: the named arrays of a grid file, with nothing decoded. A reader of grids implements it.
 *
 * A failure that is the file's own fault is ORTHANT_BAD_DATA. Messages do not name the file. */
#pragma once

#include "formats/grid.h"
#include "formats/in/reading.h"
#include "formats/input_file.h"

typedef struct ort_file_array {
    const char *name;
    const char *group;  /* what its group adds in front of names: "" or "forecast_" */
    json_t *attributes; /* as grid.h describes them */
    ort_dtype dtype;
    unsigned rank;
    uint16_t dimensions[ORTHANT_MAX_DIMENSIONS];
    uint64_t chunk[ORTHANT_MAX_DIMENSIONS]; /* zeros if it is contiguous */
    const void *address;                    /* by which the format's reader finds it */
    bool of_chars;                          /* its strings are NetCDF's arrays of chars */
} ort_file_array;

/* Each format's own struct starts with this one. */
typedef struct ort_array_file ort_array_file;
struct ort_array_file {
    ort_reading *reading;
    const char *path;
    ort_arena arena;
    json_t *attributes;
    ort_buffer dimensions, arrays;            /* of ort_dimension and ort_file_array */
    ort_hashset dimension_names, array_names; /* their numbers plus 1 */
    bool has_default_fills;                   /* as NetCDF has, for the cells that were never written */
    int unlimited;                            /* a dimension, or -1 */
    struct ort_blocks *blocks;                /* cells read ahead */

    /* Writes the box's cells in C order. Strings go into the reading's pool. */
    ort_status (*read)(ort_array_file *file, const ort_file_array *array, const ort_box *box, void *out,
                       ort_error *err);
    /* Gives back handles and buffers, until the next read. May be NULL. */
    void (*rest)(ort_array_file *file);
};

/* `path` is borrowed. The caller closes `*out`, after a failure too. */
ORTHANT_MUST_USE ort_status ort_array_file_open(ort_reading *reading, const char *path, ort_array_file **out,
                                                ort_error *err);
/* The same for one format. Only the input's path outlives the call. */
typedef ort_status ort_array_opener(ort_reading *reading, const ort_input_file *input, ort_array_file **out,
                                    ort_error *err);
ort_array_opener ort_netcdf_file_open, ort_zarr_store_open;
ort_status ort_netcdf_probe(const ort_input_file *file, bool *matches, ort_error *err);
ort_status ort_zarr_probe(const ort_input_file *file, bool *matches, ort_error *err);
/* Call it before a read. If too many files are open, it calls `rest` on the one read longest ago. */
void ort_array_file_wake(ort_array_file *file);
void ort_array_file_drop_attributes(ort_array_file *file);
void ort_array_file_close(ort_array_file *file); /* NULL is allowed */

static inline size_t ort_array_count(const ort_array_file *file) { return file->arrays.size / sizeof(ort_file_array); }
static inline ort_file_array *ort_arrays(const ort_array_file *file) { return (ort_file_array *)file->arrays.bytes; }
static inline size_t ort_array_dimension_count(const ort_array_file *file) {
    return file->dimensions.size / sizeof(ort_dimension);
}
static inline ort_dimension *ort_array_dimensions(const ort_array_file *file) {
    return (ort_dimension *)file->dimensions.bytes;
}
ort_box ort_array_whole(const ort_array_file *file, const ort_file_array *array);

/* For the formats' readers. Names are copied, with `group` in front; one that is taken gets underscores after it. */
ORTHANT_MUST_USE ort_status ort_array_file_add_dimension(ort_array_file *file, const char *group, const char *name,
                                                         uint64_t length, ort_error *err);
/* Takes over the array's attributes, whatever happens. */
ORTHANT_MUST_USE ort_status ort_array_file_add(ort_array_file *file, ort_file_array array, ort_error *err);
/* Tells the user that an array is left out. A NULL `reason` means that it has too many dimensions. */
void ort_array_file_leave_out(ort_array_file *file, const char *group, const char *name, const char *reason);
/* `first` and then `second`, as UTF-8 in the file's arena. NULL without memory. */
char *ort_array_file_join(ort_array_file *file, const char *first, const char *second);
/* Adds a string to the reading's pool, without its trailing NULs. */
ORTHANT_MUST_USE ort_status ort_array_file_intern(const ort_array_file *file, const char *text, size_t size,
                                                  const ort_string **out, ort_error *err);
