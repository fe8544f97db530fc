/* registry.h: the file formats that Orthant reads and writes. Each is one row of the table in registry.c. */
#pragma once

#include "formats/event_source.h"
#include "formats/in/array_file.h"
#include "formats/out/rows.h"

/* Any function may be NULL. A format has at most one of the two readers, and one of the two writers. */
typedef struct ort_file_format {
    const char *name;
    const char *extensions[8]; /* outputs take the first; ort_format_guess takes any */
    const char *signatures[4]; /* a file that starts with one of these is of this format */
    /* Is asked about the files, or if `is_folder` the folders, that have no format's signature. */
    ort_status (*probe)(const ort_input_file *file, bool *matches, ort_error *err);
    bool is_folder;
    bool holds_many_tables; /* and histograms: each result of a query is written as its own table */
    bool drops_attributes;  /* of tables and columns, when it is written */

    ort_event_opener *open_events;
    ort_array_opener *open_arrays;
    /* The writers make `path`, which is new. After a failure the caller removes it. */
    void (*write_grid)(ort_scope *scope, const char *path, ort_grid *grid);
    void (*write_tables)(ort_scope *scope, const char *path, ort_rows *const *tables, size_t count);
} ort_file_format;

/* Finds a file's format by its content, whatever its name. `*out` is NULL if it has none, or after a failure. */
ORTHANT_MUST_USE ort_status ort_format_find(const ort_input_file *file, const ort_file_format **out, ort_error *err);
/* The same for a path. NULL also if it cannot be read. */
const ort_file_format *ort_format_of(const char *path);
/* For a file of no format: the one whose reader is to say what is wrong, chosen by the extension. Never NULL. */
const ort_file_format *ort_format_guess(const char *path);
/* The format that an output's extension asks for, or NULL for a dataset. Raises for one that cannot be written. */
const ort_file_format *ort_format_to_write(ort_scope *scope, const char *location);
