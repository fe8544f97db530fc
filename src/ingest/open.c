#include "ingest/open.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "abstracts/definitions/regions.h"
#include "base/threads.h"
#include "dataset/deferred.h"
#include "ingest/cache.h"
#include "ingest/in_place/sources.h"

enum { EVENTS_IN_A_LEAF = 8192 };

typedef struct cached_files {
    ort_column_source source;
    ort_arena arena;
    ort_buffer paths;
    ort_build_options build;
    ort_cache_key key;
    ort_cache_folder cache_folder;
    const char *location; /* of the dataset, in the cache folder */
    ort_python reader;    /* the one that listed the columns waits to be asked for some */
    pid_t owner;          /* of that reader */
    bool has_cache_folder, is_sound;
} cached_files;

static void ignore_progress(void *context, const ort_build_progress *progress) { (void)context, (void)progress; }
static void ignore_message(void *context, const char *message) { (void)context, (void)message; }

/* A forked child must neither use nor end its parent's. */
static ort_python *own_reader(cached_files *self) {
    if (self->owner != getpid()) self->reader.pid = 0;
    self->owner = getpid();
    return &self->reader;
}

static void close_files(ort_column_source *source) {
    cached_files *self = (cached_files *)source;
    ort_python_stop(own_reader(self));
    if (self->has_cache_folder) ort_cache_folder_close(&self->cache_folder, self->is_sound);
    ort_arena_free(&self->arena);
    ort_buffer_free(&self->paths);
    free(self);
}

static ort_status check_unchanged(const cached_files *self, ort_error *err) {
    ort_cache_key now;
    ORTHANT_TRY(ort_cache_key_of(self->build.files, self->build.tree, &now, err));
    if (strcmp(now.text, self->key.text) == 0) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_CONFLICT, "'%s'%s has changed since it was opened; open it again",
                    self->build.files.items[0], self->build.files.count > 1 ? " or another of the files" : "");
}

/* Keeps the names that no other process has stored meanwhile. */
static ort_status keep_lacking(const cached_files *self, ort_words *names, ort_error *err) {
    ort_dataset *newest;
    ORTHANT_TRY(ort_dataset_load(self->location, &newest, err));
    ort_status status = ORTHANT_OK;
    size_t kept = 0;
    for (size_t i = 0; i < names->count && status == ORTHANT_OK; i++) {
        const ort_column *column;
        status = ort_dataset_find(newest, names->items[i], &column, err);
        if (column && ort_is_deferred(column)) names->items[kept++] = names->items[i];
    }
    names->count = kept;
    ort_dataset_close(newest);
    return status;
}

/* With no names, it lists the columns. */
static ort_status read_files(cached_files *self, ort_words names, ort_error *err) {
    ort_build_options options = self->build;
    options.deferring = !names.count;
    options.deferred = names;
    options.reader = own_reader(self);
    ort_status status = ort_build(self->location, &options, &(ort_build_progress){0}, err);
    options.on_progress(options.context, &(ort_build_progress){.done = 1});
    ort_cache_folder_settle(&self->cache_folder);
    return status;
}

static ort_status store_columns(ort_column_source *source, const char **names, size_t count, ort_error *err) {
    cached_files *self = (cached_files *)source;
    int lock;
    ORTHANT_TRY(check_unchanged(self, err));
    ORTHANT_TRY(ort_cache_folder_lock(&self->cache_folder, &lock, err));
    ort_words lacking = {names, count};
    ort_status status = keep_lacking(self, &lacking, err);
    if (status == ORTHANT_OK && lacking.count) status = read_files(self, lacking, err);
    close(lock);
    return status == ORTHANT_OK ? check_unchanged(self, err) : status;
}

static ort_status open_or_list(cached_files *self, ort_dataset **out, ort_error *err) {
    ort_status status = ort_dataset_load(self->location, out, err);
    if (status != ORTHANT_NOT_FOUND) return status;
    int lock;
    ORTHANT_TRY(ort_cache_folder_lock(&self->cache_folder, &lock, err));
    status = ort_dataset_load(self->location, out, err);
    if (status == ORTHANT_NOT_FOUND && (status = read_files(self, (ort_words){0}, err)) == ORTHANT_OK)
        status = ort_dataset_load(self->location, out, err);
    close(lock);
    return status;
}

static ort_status open_files(cached_files *self, const char *const *locations, size_t count,
                             const ort_open_options *options, ort_dataset **out, ort_error *err) {
    ORTHANT_TRY(ort_check_not_mixed(locations, count, err));
    for (size_t i = 0; i < count; i++) ORTHANT_TRY(ort_list_files(locations[i], &self->arena, &self->paths, err));
    ort_words files = {(const char **)self->paths.bytes, self->paths.size / sizeof(char *)};
    bool of_events = ort_holds_events(files.items[0]);
    self->build = (ort_build_options){.mode = ORTHANT_BUILD_REPLACE,
                                      .files = files,
                                      .grid = {.spread = -1},
                                      .leaf_rows = of_events ? EVENTS_IN_A_LEAF : 0,
                                      .memory = ORTHANT_USUAL_BUILD_MEMORY,
                                      .threads = options->threads,
                                      .on_progress = options->on_progress ? options->on_progress : ignore_progress,
                                      .on_message = options->on_message ? options->on_message : ignore_message,
                                      .context = options->context};
    if (options->tree && !(self->build.tree = ort_arena_text(&self->arena, options->tree, strlen(options->tree))))
        return ort_no_memory(err);
    ORTHANT_TRY(ort_cache_key_of(files, options->tree, &self->key, err));
    self->source.paths = files.items;
    self->source.path_count = files.count;
    self->source.fingerprint = self->key.text;
    self->has_cache_folder = true;
    ORTHANT_TRY(ort_cache_folder_open(&self->cache_folder, self->key.text, err));
    char location[sizeof self->cache_folder.path + sizeof "/dataset"];
    int size = snprintf(location, sizeof location, "%s/dataset", self->cache_folder.path);
    if (!(self->location = ort_arena_text(&self->arena, location, (size_t)size))) return ort_no_memory(err);
    return open_or_list(self, out, err);
}

static ort_status open_dataset(const char *location, ort_dataset **out, ort_error *err) {
    ort_dataset *dataset;
    ORTHANT_TRY(ort_dataset_load(location, &dataset, err));
    ort_status status = ort_regions_check_opened(dataset, err);
    if (status == ORTHANT_OK) *out = dataset;
    else ort_dataset_close(dataset);
    return status;
}

ort_status ort_open_any(const char *const *locations, size_t count, const ort_open_options *options, ort_dataset **out,
                        ort_error *err) {
    static const ort_open_options defaults;
    if (!options) options = &defaults;
    if (count == 1 && !ort_names_files(*locations)) {
        if (options->tree) return ort_fail(err, ORTHANT_INVALID, "--tree is for files, and '%s' is none", *locations);
        return open_dataset(*locations, out, err);
    }
    double start = ort_seconds();
    cached_files *self = calloc(1, sizeof *self);
    if (!self) return ort_no_memory(err);
    self->source = (ort_column_source){store_columns, close_files};
    ort_status status = open_files(self, locations, count, options, out, err);
    if (status != ORTHANT_OK) {
        close_files(&self->source);
        return status;
    }
    self->is_sound = true;
    (*out)->source = &self->source;
    (*out)->opening_seconds = ort_seconds() - start;
    return ORTHANT_OK;
}

static ort_status open_for_script(const char *const *files, size_t count, ort_dataset **out, ort_error *err) {
    return ort_open_any(files, count, NULL, out, err);
}

__attribute__((constructor)) static void offer_to_kept_scripts(void) { ort_kept_file_opener = open_for_script; }
