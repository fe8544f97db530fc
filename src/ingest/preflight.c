#include "ingest/preflight.h"

#include <sys/stat.h>

#include "base/threads.h"
#include "dataset/deferred.h"
#include "exec/prepared.h"
#include "write/output.h"

/* Less is read in about the time that one more reader takes to start. */
enum { FEWEST_BYTES = 32 << 20 };

typedef struct preflight {
    ort_column_source source; /* that has no values to give */
    bool was_asked;
    const ort_build_options *options;
    size_t file_count;
    ort_dataset *surveyed;
} preflight;

static void ignore_progress(void *context, const ort_build_progress *progress) { (void)context, (void)progress; }
static void ignore_message(void *context, const char *message) { (void)context, (void)message; }
static void close_source(ort_column_source *source) { (void)source; }

static ort_status give_nothing(ort_column_source *source, const char **names, size_t count, ort_error *err) {
    (void)count;
    ((preflight *)source)->was_asked = true;
    return ort_fail(err, ORTHANT_NOT_FOUND, "'%s' has not been read", *names);
}

/* The compiler asks for values only once it has taken the whole text. */
static ort_status try_text(preflight *self, const char *text, ort_goal goal, ort_query_options options,
                           ort_error *err) {
    ort_prepared *prepared = NULL;
    options.on_warning = NULL;
    self->was_asked = false;
    ort_status status = ort_prepare(self->surveyed, text, goal, &options, &prepared, err);
    ort_prepared_free(prepared);
    return self->was_asked ? ORTHANT_OK : status;
}

static ort_status try_texts(void *context, int thread, ort_error *err) {
    (void)thread;
    preflight *self = context;
    const ort_workload *workload = &self->options->workload;
    if (self->options->sort_by)
        ORTHANT_TRY(try_text(self, self->options->sort_by, ORTHANT_GOAL_KEYS, (ort_query_options){"--sort-by"}, err));
    for (const ort_anticipated *query = workload->queries; query < workload->queries + workload->count; query++)
        ORTHANT_TRY(try_text(self, query->text, ORTHANT_GOAL_RESULTS, query->options, err));
    return ORTHANT_OK;
}

static void try_abstracts(ort_scope *scope, const preflight *self) {
    const ort_abstract_requests *asked = &self->options->abstracts;
    for (const ort_abstract_request *request = asked->items; request < asked->items + asked->count; request++) {
        const ort_abstract_kind *kind;
        ORTHANT_DO(scope, ort_abstract_request_kind(request, &kind, ort_scope_error(scope)));
        if (kind && kind->check)
            kind->check(&(ort_abstract_job){scope, self->surveyed, request->name, request->options,
                                            .sources = ort_scope_buffer(scope)});
    }
}

/* NULL if the files cannot be read. */
static ort_dataset *survey(ort_scope *scope, const ort_build_options *options, size_t file_count) {
    ort_python reader = {0};
    ort_build_options names = {.files = {options->files.items, file_count},
                               .columns = options->columns,
                               .labels = options->labels,
                               .tree = options->tree,
                               .grid = {.spread = -1},
                               .skip_bad = options->skip_bad,
                               .memory = options->memory,
                               .threads = options->threads,
                               .on_progress = ignore_progress,
                               .on_message = ignore_message,
                               .deferring = true,
                               .reader = &reader};
    const char *location = ort_output_scratch(scope, &(ort_output){0})->location;
    ort_status status = ort_build(location, &names, &(ort_build_progress){0}, ort_scope_error(scope));
    ort_python_stop(&reader);
    if (status == ORTHANT_INTERRUPTED) ORTHANT_DO(scope, status);
    return status == ORTHANT_OK ? ort_scope_dataset(scope, location) : NULL;
}

static void run_preflight(ort_scope *scope, const void *context) {
    preflight *self = ort_scope_copy(scope, context, sizeof *self);
    if (!(self->surveyed = survey(scope, self->options, self->file_count))) return;
    self->surveyed->source = &self->source;
    ORTHANT_DO(scope, ort_run_threads(1, try_texts, self, ort_scope_error(scope)));
    /* Those of an append may be of columns that the dataset alone has. */
    if (self->options->mode != ORTHANT_BUILD_APPEND) try_abstracts(scope, self);
}

static ort_status run_preflight_on(const ort_build_options *options, size_t file_count, ort_error *err) {
    preflight self = {{give_nothing, close_source}, .options = options, .file_count = file_count};
    return ort_scope_run(&(ort_scope){0}, run_preflight, &self, err);
}

static bool are_large(ort_words files) {
    uint64_t bytes = 0;
    struct stat facts;
    for (size_t i = 0; i < files.count && bytes < FEWEST_BYTES; i++)
        bytes += stat(files.items[i], &facts) == 0 ? (uint64_t)facts.st_size : FEWEST_BYTES;
    return bytes >= FEWEST_BYTES;
}

/* A survey does not see friends. The first file usually has every column, and the others are opened only if not. */
ort_status ort_preflight_build(const ort_build_options *options, ort_error *err) {
    bool has_names = options->sort_by || options->workload.count || options->abstracts.count;
    if (!has_names || options->friend_count || !are_large(options->files)) return ORTHANT_OK;
    ort_status status = run_preflight_on(options, 1, err);
    if (status == ORTHANT_INVALID && options->files.count > 1)
        status = run_preflight_on(options, options->files.count, err);
    return status == ORTHANT_INVALID || status == ORTHANT_INTERRUPTED ? status : ORTHANT_OK;
}
