#include "ingest/build_grid.h"

#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "dataset/provenance.h"
#include "formats/in/cf/coordinates.h"
#include "formats/in/file_grid.h"
#include "formats/stored_grid.h"
#include "ingest/grid_repeats.h"
#include "write/grid_writer/hosted.h"
#include "write/grid_writer/layouts.h"

enum { LIBRARY_MEMORY = 64 << 20 }; /* libnetcdf and HDF5, with their open files */

typedef struct input {
    json_t *skipped;     /* its record, if it cannot be read and is left out */
    bool is_named_again; /* it is an earlier one of the list */
    bool is_known;       /* the dataset has it */
    bool is_merged;
    ort_short_text digest; /* see grid_repeats.h */
} input;

typedef struct build {
    const ort_build_options *options;
    ort_dataset *dataset;
    bool appends;
    ort_reading reading;
    input *inputs; /* for each file */
    ort_grid_repeats repeats;
    ort_merge *merge;
    ort_buffer stamps; /* of its files, for a cluster */
    json_t *provenance;
    ort_buffer text, leaf_shape, scheme, error_bounds;
    ort_build_progress progress;
} build;

static json_t *path_text(const char *path) { return ort_json_text(path, strlen(path)); }

/* Passes a failure on, unless it is a file's own and --skip-bad was given. */
static ort_status skip_culprit(build *self, ort_status status, ort_error *err) {
    const ort_words *files = &self->options->files;
    const char *path = self->reading.culprit;
    size_t i = 0;
    while (i < files->count && files->items[i] != path) i++;
    if (status != ORTHANT_BAD_DATA || !self->options->skip_bad || i == files->count || self->inputs[i].skipped)
        return status;
    self->reading.culprit = NULL;
    const char *named = strstr(err->message, path);
    const char *reason = named ? named + strlen(path) + strlen("': ") : err->message;
    if (!(self->inputs[i].skipped = json_pack("{soso}", "file", path_text(path), "reason", path_text(reason))))
        return ort_no_memory(err);
    ort_reading_say(&self->reading, NULL, "skipped '%s': %s", path, reason);
    self->progress.files_skipped++;
    return ORTHANT_OK;
}

/* Files that are queried in place are never appended to. */
static ort_status recognise(build *self, input *file, const char *path, const ort_grid *grid, ort_error *err) {
    const ort_build_options *options = self->options;
    if (options->deferring || options->deferred.count) return ORTHANT_OK;
    ORTHANT_TRY(ort_reading_blame(&self->reading, path, ort_grid_file_digest(path, grid, &file->digest, err), err));
    if (!self->appends || options->repeat || !*file->digest.text) return ORTHANT_OK;
    if (!self->repeats.digests) ORTHANT_TRY(ort_grid_repeats_learn(&self->repeats, self->dataset, err));
    return ort_grid_file_is_known(&self->repeats, path, file->digest.text, &file->is_known, err);
}

static ort_status add_file(build *self, input *file, const char *path, ort_error *err) {
    file->is_merged = false;
    if (file->skipped || file->is_named_again) return ORTHANT_OK;
    ort_grid *grid;
    ORTHANT_TRY(ort_check_interrupt(err));
    uint64_t stamp = self->options->cluster ? ort_file_stamp(path) : 0;
    ort_status status = ort_grid_of_file(&self->reading, path, &grid, err);
    if (status != ORTHANT_OK) return skip_culprit(self, status, err);
    if ((status = recognise(self, file, path, grid, err)) != ORTHANT_OK || file->is_known) {
        grid->close(grid);
        return skip_culprit(self, status, err);
    }
    ORTHANT_TRY(ort_merge_add(self->merge, path, grid, false, err));
    file->is_merged = true;
    ort_file_grid_drop_attributes(grid);
    ort_buffer_add_u64(&self->stamps, stamp);
    return ort_buffer_status(&self->stamps, err);
}

static ort_status merge_files(build *self, ort_error *err) {
    const ort_build_options *options = self->options;
    self->stamps.size = 0;
    ORTHANT_TRY(ort_merge_start(&self->reading, options->grid.overlap, &self->merge, err));
    if (self->appends) {
        ort_grid *stored;
        ORTHANT_TRY(ort_grid_of_dataset(self->dataset, options->threads, &stored, err));
        ORTHANT_TRY(ort_merge_add(self->merge, self->dataset->store->location, stored, true, err));
    }
    bool any = false;
    for (size_t i = 0; i < options->files.count; i++) {
        ORTHANT_TRY(add_file(self, &self->inputs[i], options->files.items[i], err));
        any |= self->inputs[i].is_merged || self->inputs[i].is_known;
    }
    if (!any) return ort_fail(err, ORTHANT_BAD_DATA, "none of the files can be read");
    json_t *globs = self->reading.globs;
    for (void *at = json_object_iter(globs); at; at = json_object_iter_next(globs, at))
        if (!json_is_true(json_object_iter_value(at)))
            return ort_fail(err, ORTHANT_INVALID, "--columns '%s' matches no variable", json_object_iter_key(at));
    return ORTHANT_OK;
}

static void report_known_files(build *self) {
    self->progress.files_known = 0;
    for (size_t i = 0, merged = 0; i < self->options->files.count; i++) {
        input *file = &self->inputs[i];
        if (file->is_merged) file->is_known = ort_merge_is_repeat(self->merge, merged++);
        if (!file->is_known) continue;
        ort_reading_say(&self->reading, NULL, "the dataset has '%s' already, so it is left out",
                        self->options->files.items[i]);
        self->progress.files_known++;
    }
}

static int record(json_t *provenance, const input *file, const char *path) {
    if (file->skipped) return json_array_append(json_object_get(provenance, "skipped"), file->skipped);
    if (!file->is_merged || file->is_known) return 0;
    return json_array_append_new(
        json_object_get(provenance, "sources"),
        json_pack("{soss*}", "file", path_text(path), "digest", *file->digest.text ? file->digest.text : NULL));
}

static ort_status write_provenance(build *self, const ort_grid *grid, ort_error *err) {
    json_decref(self->provenance);
    self->provenance = NULL;
    ORTHANT_TRY(ort_provenance_load_brief(self->appends ? self->dataset : NULL, &self->provenance, err));
    ORTHANT_TRY(ort_build_choose_packing(self->options, self->provenance, err));
    int failed =
        json_object_set_new(self->provenance, "attributes", json_loads(grid->attributes, JSON_ALLOW_NUL, NULL));
    for (size_t i = 0; i < self->options->files.count; i++)
        failed |= record(self->provenance, &self->inputs[i], self->options->files.items[i]);
    self->text.size = 0;
    if (failed) return ort_no_memory(err);
    return ort_provenance_write_brief(self->appends ? self->dataset : NULL, self->provenance, &self->text, err);
}

/* A dataset that is written again keeps the layout of its largest variable, unless the user asks for another. */
static ort_status keep_layout(build *self, ort_grid_options *options, ort_error *err) {
    const ort_column *largest = NULL, *column;
    for (size_t i = 0; i < self->dataset->column_count; i++) {
        ORTHANT_TRY(ort_dataset_column(self->dataset, i, &column, err));
        if (!largest || ort_layout_whole(&column->layout).cells > ort_layout_whole(&largest->layout).cells)
            largest = column;
    }
    if (!largest || largest->facts.rank < 2) return ORTHANT_OK;
    ort_layout_spell(self->dataset->dimensions, &largest->facts, &largest->layout, &self->leaf_shape, &self->scheme);
    if (!options->leaf_shape && !options->leaf_cells) options->leaf_shape = (const char *)self->leaf_shape.bytes;
    if (!options->scheme) options->scheme = (const char *)self->scheme.bytes;
    return self->leaf_shape.failed || self->scheme.failed ? ort_no_memory(err) : ORTHANT_OK;
}

static void show_progress(void *context, double done) {
    build *self = context;
    self->progress.done = done;
    self->options->on_progress(self->options->context, &self->progress);
}

static void count_cells(build *self, const ort_grid *grid, ort_merge_outcome outcome) {
    self->progress.rows_added = self->progress.size.columns = 0;
    for (size_t i = 0; i < grid->variable_count; i++) {
        const ort_grid_variable *variable = &grid->variables[i];
        if (outcome == ORTHANT_MERGE_STEPS && ort_cf_axis_of(&variable->facts, grid->growing) < 0) continue;
        self->progress.rows_added += ort_cf_whole(grid, i).cells;
        self->progress.size.columns++;
    }
}

static ort_status attempt(build *self, ort_error *err) {
    static const ort_grid_change changes[] = {[ORTHANT_MERGE_WHOLE] = ORTHANT_GRID_ANEW,
                                              [ORTHANT_MERGE_STEPS] = ORTHANT_GRID_APPEND,
                                              [ORTHANT_MERGE_VARIABLES] = ORTHANT_GRID_ADD};
    const ort_build_options *options = self->options;
    ort_grid *grid;
    ort_merge_outcome outcome;
    ORTHANT_TRY(merge_files(self, err));
    ORTHANT_TRY(ort_merge_finish(self->merge, &grid, &outcome, err));
    report_known_files(self);
    count_cells(self, grid, outcome);
    if (!grid->variable_count && !self->appends) return ort_fail(err, ORTHANT_BAD_DATA, "the files hold no variables");
    if (!grid->variable_count) {
        ort_reading_say(&self->reading, NULL, "the dataset has all of this already, and stays as it is");
        self->progress.is_unchanged = true;
        return ORTHANT_OK;
    }
    ort_grid_options writing = {.change = changes[outcome],
                                .leaf_shape = options->grid.leaf_shape,
                                .scheme = options->grid.scheme,
                                .leaf_cells = options->leaf_rows,
                                .error_bounds = (const char *)self->error_bounds.bytes,
                                .transform = options->grid.transform,
                                .cells = self->appends && outcome == ORTHANT_MERGE_WHOLE ? ORTHANT_SOME_ORIGINALS
                                                                                         : ORTHANT_ORIGINALS,
                                .memory = (options->memory - LIBRARY_MEMORY) / 8 * 5,
                                .threads = options->threads,
                                .on_progress = show_progress,
                                .context = self,
                                .takes_attributes = true,
                                .deferring = options->deferring,
                                .names = options->deferred.items,
                                .name_count = options->deferred.count};
    ort_grid_hosting hosting = {options->runner,
                                {.name = options->files.items[0],
                                 .cluster = options->cluster,
                                 .on_warning = options->on_message,
                                 .context = options->context},
                                self->appends ? self->dataset : NULL,
                                &(ort_recipe){self->merge, self->stamps}};
    if (options->cluster) writing.hosting = &hosting;
    if (options->deferred.count) writing.change = ORTHANT_GRID_ADD;
    if (self->appends && outcome == ORTHANT_MERGE_WHOLE) {
        ort_reading_say(&self->reading, NULL,
                        "the files change steps that the dataset has, so all of it is written again");
        ORTHANT_TRY(keep_layout(self, &writing, err));
    }
    ORTHANT_TRY(write_provenance(self, grid, err));
    ORTHANT_TRY(ort_grid_follow_packing(self->provenance, options->memory, &writing, err));
    json_object_clear(self->reading.masked); /* coordinates have been read once already */
    return ort_grid_write(self->dataset, grid, &writing, &self->text, &self->progress.size.bytes_written, err);
}

static ort_status find_files_named_again(build *self, ort_error *err) {
    const ort_words *files = &self->options->files;
    for (size_t i = 0; i < files->count && !self->options->repeat; i++) {
        ORTHANT_TRY(ort_grid_file_named_before(&self->repeats, files->items[i], &self->inputs[i].is_named_again, err));
        if (self->inputs[i].is_named_again)
            ort_reading_say(&self->reading, NULL, "'%s' is named more than once, and is read once", files->items[i]);
    }
    return ORTHANT_OK;
}

static ort_status run(build *self, ort_error *err) {
    const ort_build_options *options = self->options;
    if (!(self->inputs = calloc(options->files.count, sizeof *self->inputs))) return ort_no_memory(err);
    for (size_t i = 0; i < options->grid.error_bounds.count; i++)
        ort_buffer_print(&self->error_bounds, "%s%s", i ? "," : "", options->grid.error_bounds.items[i]);
    ORTHANT_TRY(ort_buffer_status(&self->error_bounds, err));
    ORTHANT_TRY(ort_reading_start(&self->reading, options->columns.items, options->columns.count, err));
    ORTHANT_TRY(find_files_named_again(self, err));
    /* Damage may show only halfway through a file, and then the others are merged again without it. */
    for (ort_status status; (status = attempt(self, err)) != ORTHANT_OK;) {
        ORTHANT_TRY(skip_culprit(self, status, err));
        ort_merge_close(self->merge);
        self->merge = NULL;
    }
    json_t *masked = self->reading.masked;
    for (void *at = json_object_iter(masked); at; at = json_object_iter_next(masked, at)) {
        json_int_t count = json_integer_value(json_object_iter_value(at));
        ort_reading_say(&self->reading, NULL,
                        "the valid range of '%s' masked %lld cell%s; --ignore-valid-range keeps them",
                        json_object_iter_key(at), count, count == 1 ? "" : "s");
    }
    return ORTHANT_OK;
}

ort_status ort_build_grid(ort_dataset *dataset, const ort_build_options *options, ort_build_progress *summary,
                          ort_error *err) {
    build self = {options,
                  dataset,
                  options->mode == ORTHANT_BUILD_APPEND && dataset->version,
                  {options->grid.ignore_valid_range, ort_thread_count(options->threads),
                   (options->memory - LIBRARY_MEMORY) / 4, options->on_message, options->context},
                  .progress = {.is_grid = true}};
    ort_status status = run(&self, err);
    if (status == ORTHANT_OK) *summary = self.progress;
    ort_merge_close(self.merge);
    ort_reading_finish(&self.reading);
    for (size_t i = 0; self.inputs && i < options->files.count; i++) json_decref(self.inputs[i].skipped);
    free(self.inputs);
    ort_grid_repeats_free(&self.repeats);
    json_decref(self.provenance);
    ort_buffer_free(&self.stamps);
    ort_buffer_free(&self.text);
    ort_buffer_free(&self.leaf_shape);
    ort_buffer_free(&self.scheme);
    ort_buffer_free(&self.error_bounds);
    return status;
}
