/* orthant.h: build, query and read datasets of events and of grids. docs/reference/c-api.md lists the options and
 * describes the arrays.
 *
 * Ownership: the caller releases each handle, array and stream that it is given; arguments are only borrowed. On
 * failure the outputs are untouched and `err` holds a message for the user. Results may outlive their dataset, and
 * arrays may outlive their results. One thread at a time may use a handle. Text is UTF-8. */
#ifndef ORTHANT_H
#define ORTHANT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define ORTHANT_VERSION "0.2.0"
#define ORTHANT_MUST_USE __attribute__((warn_unused_result))

/* The outcome of a call. Later versions may add codes at the end. */
typedef enum ort_status {
    ORTHANT_OK = 0,
    ORTHANT_INVALID,   /* a wrong argument or query, or one past a stated limit */
    ORTHANT_BAD_DATA,  /* an input file or a row has contents that cannot be processed */
    ORTHANT_NOT_FOUND, /* no such dataset or object */
    ORTHANT_CONFLICT,  /* the dataset exists already, or another writer came first */
    ORTHANT_CORRUPT,   /* stored bytes are damaged, or of an unknown format */
    ORTHANT_IO,
    ORTHANT_NO_MEMORY,
    ORTHANT_INTERRUPTED,
    ORTHANT_UNAVAILABLE, /* a server did not answer; a later try may succeed */
} ort_status;

typedef struct ort_error {
    char message[2048];
} ort_error;

typedef struct ort_options ort_options;
typedef struct ort_dataset ort_dataset;
typedef struct ort_results ort_results;

/* Arrow's C data and stream interfaces. orthant_arrow.h defines them, as does every Arrow library. */
struct ArrowSchema;
struct ArrowArray;
struct ArrowArrayStream;

/* Returns the version of the loaded library, which may be newer than this header. */
const char *ort_version(void);

/* ---- Options. Pass NULL to any call for the defaults. A call ignores options that do not apply to it. */

ort_options *ort_options_new(void);          /* NULL when out of memory */
void ort_options_free(ort_options *options); /* NULL is allowed */

/* Sets an option. Most names are the command line's options without the leading dashes, and their order matters as it
 * does there. `value` is copied, and is NULL for a flag. */
ORTHANT_MUST_USE ort_status ort_options_set(ort_options *options, const char *name, const char *value, ort_error *err);
/* Makes another grid available to scripts as `name`. It must stay open for as long as the options are used. */
ORTHANT_MUST_USE ort_status ort_options_with(ort_options *options, const char *name, ort_dataset *grid, ort_error *err);
/* Sets a callback for warnings about likely mistakes and skipped data. It may run on one of Orthant's threads. */
void ort_options_on_message(ort_options *options, void (*hear)(void *context, const char *message), void *context);
/* Sets a callback that receives each intermediate estimate of a query that has a tolerance. It runs on one of Orthant's
 * threads, and must see to it that each estimate is freed with ort_results_free. */
void ort_options_on_estimate(ort_options *options, void (*take)(void *context, ort_results *estimate), void *context);

/* Cancel a running call or read its progress, from another thread or a signal handler. A cancelled call returns
 * ORTHANT_INTERRUPTED and has changed nothing; so do later calls with the same options. */
void ort_options_cancel(ort_options *options);
double ort_options_progress(const ort_options *options); /* the fraction done, from 0 to 1 */

/* ---- Datasets. A handle shows the version that it opened: open the location again to see a change. */

ORTHANT_MUST_USE ort_status ort_dataset_open(const char *location, ort_options *options, ort_dataset **out,
                                             ort_error *err);
void ort_dataset_close(ort_dataset *dataset); /* NULL is allowed */

/* Writes what `orthant info --json` prints. */
ORTHANT_MUST_USE ort_status ort_dataset_describe(ort_dataset *dataset, FILE *file, ort_error *err);

ORTHANT_MUST_USE ort_status ort_dataset_query(ort_dataset *dataset, const char *text, ort_options *options,
                                              ort_results **out, ort_error *err);

/* Searches the regions stored in the abstract `name` (NULL if only one abstract has regions). Gives one result. */
ORTHANT_MUST_USE ort_status ort_dataset_find_regions(ort_dataset *dataset, const char *name, ort_options *options,
                                                     ort_results **out, ort_error *err);

/* Streams the events in order, in their stored types. The stream borrows `dataset` and `options` until released. */
ORTHANT_MUST_USE ort_status ort_dataset_read_events(ort_dataset *dataset, ort_options *options,
                                                    struct ArrowArrayStream *out, ort_error *err);
/* Reads a box of a grid's variable as a flat array in C order. `start` and `size` each have `rank` items. */
ORTHANT_MUST_USE ort_status ort_dataset_read_box(ort_dataset *dataset, const char *variable, size_t rank,
                                                 const uint64_t *start, const uint64_t *size, ort_options *options,
                                                 struct ArrowSchema *schema, struct ArrowArray *array, ort_error *err);

/* ---- Writing. `out` is a dataset's location, or a file name whose extension selects a format. Writes are atomic. */

ORTHANT_MUST_USE ort_status ort_dataset_build(const char *location, const char *const *files, size_t file_count,
                                              ort_options *options, ort_error *err);
ORTHANT_MUST_USE ort_status ort_dataset_subset(ort_dataset *dataset, const char *out, ort_options *options,
                                               ort_error *err);
/* Writes a new grid whose variable `name` is computed by `script` from the grids given with ort_options_with. */
ORTHANT_MUST_USE ort_status ort_dataset_composite(const char *out, const char *name, const char *script,
                                                  ort_options *options, ort_error *err);
ORTHANT_MUST_USE ort_status ort_dataset_define(ort_dataset *dataset, const char *name, const char *script,
                                               ort_options *options, ort_error *err);

/* Commits a version with the named abstract (a stored summary or index) added, or removed if "drop" is set. */
ORTHANT_MUST_USE ort_status ort_dataset_abstract(ort_dataset *dataset, const char *name, ort_options *options,
                                                 ort_error *err);
/* Changes the layout. With a workload, writes the `orthant reorganize --json` report to `forecast` if not NULL. */
ORTHANT_MUST_USE ort_status ort_dataset_reorganize(ort_dataset *dataset, ort_options *options, FILE *forecast,
                                                   ort_error *err);

/* write_events stores a stream of record batches as new events. write_columns stores it as new columns, and needs
 * exactly one row for each event. Both read the stream to its end, and leave it for the caller to release. */
ORTHANT_MUST_USE ort_status ort_dataset_write_events(const char *location, struct ArrowArrayStream *events,
                                                     ort_options *options, ort_error *err);
ORTHANT_MUST_USE ort_status ort_dataset_write_columns(ort_dataset *dataset, struct ArrowArrayStream *columns,
                                                      ort_options *options, ort_error *err);
/* Finds regions among cells that the caller has scored, and stores them as the abstract `name`. The stream has an int64
 * column of indices for each dimension, named after it, and then a float64 score. The option "columns" names the
 * variables that the scores come from. */
ORTHANT_MUST_USE ort_status ort_dataset_write_regions(ort_dataset *dataset, const char *name,
                                                      struct ArrowArrayStream *scores, ort_options *options,
                                                      ort_error *err);

/* ---- Results, in the order in which the query names them. */

size_t ort_results_count(const ort_results *results);
const char *ort_results_name(const ort_results *results, size_t index); /* NULL past the end */
/* Exports result `index` as a record batch with a row for each group. The batch shares the results' memory. */
ORTHANT_MUST_USE ort_status ort_results_get(ort_results *results, size_t index, struct ArrowSchema *schema,
                                            struct ArrowArray *array, ort_error *err);
ORTHANT_MUST_USE ort_status ort_results_write(const ort_results *results, const char *out, ort_options *options,
                                              ort_error *err);

/* These print the results as the `orthant` command does. Check ferror(file) for a failed write. */
void ort_results_write_text(const ort_results *results, FILE *file);
void ort_results_write_json(const ort_results *results, FILE *file);
void ort_results_write_scan_json(const ort_results *results, FILE *file); /* only the scan statistics */

void ort_results_free(ort_results *results); /* NULL is allowed */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
