/* orthant.h: build, query and read datasets of events and of grids. docs/c-api.md lists the options and describes
 * the arrays.
 *
 * Ownership: the caller releases each handle, array and stream that it is given; arguments are only borrowed. On
 * failure the outputs are untouched and `err` holds a message for a person. Results may outlive their dataset, and
 * arrays their results. One thread at a time may use a handle. Text is UTF-8. */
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

/* Later versions may add to the end. */
typedef enum ort_status {
    ORTHANT_OK = 0,
    ORTHANT_INVALID,   /* a wrong argument or query, or one past a stated limit */
    ORTHANT_BAD_DATA,  /* an input file or a row that the work cannot go on with */
    ORTHANT_NOT_FOUND, /* no such dataset or object */
    ORTHANT_CONFLICT,  /* the dataset exists already, or another writer came first */
    ORTHANT_CORRUPT,   /* stored bytes are damaged, or of an unknown format */
    ORTHANT_IO,
    ORTHANT_NO_MEMORY,
    ORTHANT_INTERRUPTED,
    ORTHANT_UNAVAILABLE, /* a server did not answer, and may later */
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

/* Of the library, which may be newer than this header. */
const char *ort_version(void);

/* ---- Options. Wherever a call takes them, NULL gives the defaults; it ignores those that are for other calls. */

ort_options *ort_options_new(void);          /* NULL without memory */
void ort_options_free(ort_options *options); /* NULL is allowed */

/* Most names are those of the command's options, without the dashes, and their order matters as it does there.
 * `value` is copied, and is NULL for a flag. */
ORTHANT_MUST_USE ort_status ort_options_set(ort_options *options, const char *name, const char *value, ort_error *err);
/* Another grid, which scripts know by `name`. It is borrowed for as long as the options are used. */
ORTHANT_MUST_USE ort_status ort_options_with(ort_options *options, const char *name, ort_dataset *grid, ort_error *err);
/* Hears of likely mistakes and of what is left out, perhaps on a thread of Orthant's. */
void ort_options_on_message(ort_options *options, void (*hear)(void *context, const char *message), void *context);
/* While a query with a tolerance runs, gives `take` each answer before the last, on a thread of Orthant's. The
 * results are then the caller's to free. */
void ort_options_on_estimate(ort_options *options, void (*take)(void *context, ort_results *estimate), void *context);

/* These two are for another thread or a signal handler, while a call has the options. A cancelled call ends with
 * ORTHANT_INTERRUPTED and has changed nothing; so do later calls with the same options. */
void ort_options_cancel(ort_options *options);
double ort_options_progress(const ort_options *options); /* from 0 to 1 */

/* ---- Datasets. A handle shows the version that it opened: open the location again to see a change. */

ORTHANT_MUST_USE ort_status ort_dataset_open(const char *location, ort_options *options, ort_dataset **out,
                                             ort_error *err);
void ort_dataset_close(ort_dataset *dataset); /* NULL is allowed */

/* Writes what `orthant info --json` prints. */
ORTHANT_MUST_USE ort_status ort_dataset_describe(ort_dataset *dataset, FILE *file, ort_error *err);

ORTHANT_MUST_USE ort_status ort_dataset_query(ort_dataset *dataset, const char *text, ort_options *options,
                                              ort_results **out, ort_error *err);

/* Searches the regions of the abstract `name`, which may be NULL if only one has any. Gives one result. */
ORTHANT_MUST_USE ort_status ort_dataset_find_regions(ort_dataset *dataset, const char *name, ort_options *options,
                                                     ort_results **out, ort_error *err);

/* Events, in order and in their stored types. The stream borrows the dataset and the options until it is released. */
ORTHANT_MUST_USE ort_status ort_dataset_read_events(ort_dataset *dataset, ort_options *options,
                                                    struct ArrowArrayStream *out, ort_error *err);
/* A box of a grid's variable, flat and in C order. `start` and `size` have an item for each of its `rank` dimensions.
 */
ORTHANT_MUST_USE ort_status ort_dataset_read_box(ort_dataset *dataset, const char *variable, size_t rank,
                                                 const uint64_t *start, const uint64_t *size, ort_options *options,
                                                 struct ArrowSchema *schema, struct ArrowArray *array, ort_error *err);

/* ---- Writing. `out` is a dataset's location, or a file by its extension. It appears whole, or not at all. */

ORTHANT_MUST_USE ort_status ort_dataset_build(const char *location, const char *const *files, size_t file_count,
                                              ort_options *options, ort_error *err);
ORTHANT_MUST_USE ort_status ort_dataset_subset(ort_dataset *dataset, const char *out, ort_options *options,
                                               ort_error *err);
/* Its grids are those of ort_options_with. */
ORTHANT_MUST_USE ort_status ort_dataset_composite(const char *out, const char *name, const char *script,
                                                  ort_options *options, ort_error *err);
ORTHANT_MUST_USE ort_status ort_dataset_define(ort_dataset *dataset, const char *name, const char *script,
                                               ort_options *options, ort_error *err);

/* Makes a named abstract, or with "drop" removes it, in a new version. */
ORTHANT_MUST_USE ort_status ort_dataset_abstract(ort_dataset *dataset, const char *name, ort_options *options,
                                                 ort_error *err);
/* With a workload, it writes to `forecast` what `orthant reorganize --json` prints, unless that is NULL. */
ORTHANT_MUST_USE ort_status ort_dataset_reorganize(ort_dataset *dataset, ort_options *options, FILE *forecast,
                                                   ort_error *err);

/* Both read a stream of record batches to its end, and leave it for the caller to release. The first stores new
 * events; the second, new columns, with exactly one row for each event of the dataset. */
ORTHANT_MUST_USE ort_status ort_dataset_write_events(const char *location, struct ArrowArrayStream *events,
                                                     ort_options *options, ort_error *err);
ORTHANT_MUST_USE ort_status ort_dataset_write_columns(ort_dataset *dataset, struct ArrowArrayStream *columns,
                                                      ort_options *options, ort_error *err);
/* Makes the abstract `name` of the regions of scored cells. The stream has an int64 column of indices for each
 * dimension, under its name, and last a float64 score. The option "columns" names each variable that the scores come
 * from. */
ORTHANT_MUST_USE ort_status ort_dataset_write_regions(ort_dataset *dataset, const char *name,
                                                      struct ArrowArrayStream *scores, ort_options *options,
                                                      ort_error *err);

/* ---- Results, in the order in which the query names them. */

size_t ort_results_count(const ort_results *results);
const char *ort_results_name(const ort_results *results, size_t index); /* NULL past the end */
/* A record batch with a row for each group, which shares the results' memory. */
ORTHANT_MUST_USE ort_status ort_results_get(ort_results *results, size_t index, struct ArrowSchema *schema,
                                            struct ArrowArray *array, ort_error *err);
ORTHANT_MUST_USE ort_status ort_results_write(const ort_results *results, const char *out, ort_options *options,
                                              ort_error *err);

/* What the command prints. A failed write shows in ferror(file). */
void ort_results_write_text(const ort_results *results, FILE *file);
void ort_results_write_json(const ort_results *results, FILE *file);
void ort_results_write_scan_json(const ort_results *results, FILE *file); /* {"scan": {...}} alone */

void ort_results_free(ort_results *results); /* NULL is allowed */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
