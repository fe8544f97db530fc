#include "ingest/build.h"

#include <string.h>

#include "dataset/inputs.h"
#include "formats/in/foreign.h"
#include "formats/registry.h"
#include "ingest/build_events.h"
#include "ingest/build_grid.h"
#include "ingest/preflight.h"
#include "ingest/target.h"
#include "reorganize/reorganize.h"

/* The format of the first file that has one, or NULL. */
static const ort_file_format *format_of_files(ort_words files) {
    const ort_file_format *format = NULL;
    for (size_t i = 0; i < files.count && !format; i++) format = ort_format_of(files.items[i]);
    return format;
}

static ort_status check_not_foreign(const char *path, ort_error *err) {
    ort_input_file file;
    const char *what = ort_input_file_open(path, &file, &(ort_error){0}) == ORTHANT_OK ? ort_foreign_kind(&file) : NULL;
    ort_input_file_close(&file);
    const char *kinds = ort_format_guess(path)->open_arrays ? "NetCDF" : "ROOT, Parquet, Arrow or NetCDF";
    return what ? ort_fail(err, ORTHANT_BAD_DATA, "'%s' is not a %s file: %s", path, kinds, what) : ORTHANT_OK;
}

ort_status ort_build_check_target(const ort_dataset *dataset, ort_build_mode mode, bool is_grid, ort_error *err) {
    const char *location = dataset->store->location;
    if (!dataset->version || mode == ORTHANT_BUILD_REPLACE) return ORTHANT_OK;
    if (mode == ORTHANT_BUILD_NEW)
        return ort_fail(err, ORTHANT_CONFLICT,
                        "dataset '%s' exists already; add to it with --append, or start again with --replace",
                        location);
    if (dataset->is_grid == is_grid) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_BAD_DATA, "'%s' holds %s, and the files do not", location,
                    dataset->is_grid ? "a grid" : "events");
}

ort_abstract_updates ort_build_abstract_updates(const ort_build_options *options) {
    for (size_t i = 0; i < options->abstracts.count; i++) {
        options->abstracts.items[i].replace = options->mode == ORTHANT_BUILD_REPLACE;
        options->abstracts.items[i].may_repeat = options->mode == ORTHANT_BUILD_APPEND;
    }
    return (ort_abstract_updates){options->threads, options->on_message, options->context, options->abstracts,
                                  options->memory};
}

static ort_status build_draft(const char *location, const ort_build_options *options, void *summary, ort_error *err) {
    return ort_build(location, options, summary, err);
}

static ort_status fill(ort_dataset *dataset, const ort_build_options *options, const ort_file_format *format,
                       ort_build_progress *summary, ort_error *err) {
    if (!options->workload.count && !options->sort_by)
        return format->open_events ? ort_build_events(dataset, options, format->open_events, summary, err)
                                   : ort_build_grid(dataset, options, summary, err);
    ort_build_options drafting = *options;
    if (options->mode == ORTHANT_BUILD_APPEND) drafting.known = dataset;
    ort_reorganized done = {0};
    ort_status status = ort_build_for_workload(dataset, &drafting, build_draft, summary, &done, err);
    summary->size.bytes_written = done.bytes_written;
    return summary->is_unchanged ? ORTHANT_OK : status; /* there was no draft to open then */
}

/* The writer has counted only a draft's rows, or no defined columns. */
static ort_status count_appended(const ort_dataset *dataset, ort_build_progress *summary, ort_error *err) {
    ort_dataset *grown;
    ORTHANT_TRY(ort_dataset_open_in(dataset->store, dataset->version + 1, &grown, err));
    summary->size.rows = ort_dataset_rows(grown);
    summary->size.columns = grown->column_count - 1; /* that of files is hidden */
    ort_dataset_close(grown);
    return ORTHANT_OK;
}

static ort_status check_apart(const char *location, ort_words files, ort_error *err) {
    for (size_t i = 0; i < files.count; i++) ORTHANT_TRY(ort_check_apart(location, files.items[i], err));
    return ORTHANT_OK;
}

typedef struct request {
    const char *location;
    const ort_build_options *options;
    const ort_file_format *format;
    ort_build_progress *summary;
    ort_race *race;
} request;

static void build(ort_scope *scope, const void *context) {
    const request *asked = context;
    const ort_build_options *options = asked->options;
    ort_error *err = ort_scope_error(scope);
    bool is_grid = !asked->format->open_events;
    ort_dataset *dataset = ort_open_target(scope, asked->location, options, is_grid, asked->race);
    if (!options->deferring && !options->deferred.count) {
        ORTHANT_DO(scope, check_apart(dataset->store->location, options->files, err));
        for (size_t i = 0; i < options->friend_count; i++)
            ORTHANT_DO(scope, check_apart(dataset->store->location, options->friends[i], err));
    }
    if (!is_grid) ORTHANT_DO(scope, ort_preflight_build(options, err));
    *asked->summary = (ort_build_progress){0};
    ORTHANT_DO(scope, fill(dataset, options, asked->format, asked->summary, err));
    bool appends_events = !is_grid && options->mode == ORTHANT_BUILD_APPEND && !asked->summary->is_unchanged;
    if (appends_events && (options->sort_by || dataset->updates->viewed))
        ORTHANT_DO(scope, count_appended(dataset, asked->summary, err));
}

ort_status ort_build(const char *location, const ort_build_options *options, ort_build_progress *summary,
                     ort_error *err) {
    const ort_file_format *format = format_of_files(options->files);
    if (!format && !options->skip_bad) ORTHANT_TRY(check_not_foreign(options->files.items[0], err));
    if (!format) format = ort_format_guess(options->files.items[0]);
    ORTHANT_TRY(ort_build_check_options(options, !format->open_events, err));
    ort_race race;
    return ort_run_until_won(options, &race, build, &(request){location, options, format, summary, &race}, err);
}
