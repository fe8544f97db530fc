#include "write/output.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/threads.h"
#include "dataset/inputs.h"
#include "dataset/provenance.h"
#include "formats/stored_grid.h"
#include "views/stored_rows.h"
#include "write/grid_writer.h"
#include "write/replaced.h"
#include "write/table_writer.h"

enum { MEMORY = 1 << 30, OPEN_FOLDERS = 16 };

typedef struct operation {
    const ort_operation_options *options;
    void (*task)(ort_scope *, const void *);
    const void *context;
} operation;

static void operate(ort_scope *scope, const void *context) {
    const operation *self = context;
    const ort_query_options *query = &self->options->query;
    if (self->options->queried) ort_scope_reads_dataset(scope, self->options->queried);
    for (size_t i = 0; i < query->other_count; i++) ort_scope_reads_dataset(scope, query->others[i].dataset);
    self->task(scope, self->context);
}

ort_status ort_operate(const ort_operation_options *options, void (*task)(ort_scope *, const void *),
                       const void *context, ort_error *err) {
    ort_scope scope = {options->query.threads, options->query.on_warning, options->query.context};
    return ort_scope_run(&scope, operate, &(operation){options, task, context}, err);
}

static void close_dataset(void *dataset) { ort_dataset_close(dataset); }
static void close_grid(void *grid) { ((ort_grid *)grid)->close(grid); }
static void close_writer(void *writer) { ort_table_writer_close(writer); }

ort_dataset *ort_scope_dataset(ort_scope *scope, const char *location) {
    ort_dataset *dataset;
    ORTHANT_DO(scope, ort_dataset_load(location, &dataset, ort_scope_error(scope)));
    ort_scope_defer(scope, close_dataset, dataset);
    return dataset;
}

ort_grid *ort_scope_grid(ort_scope *scope, ort_dataset *dataset) {
    ort_grid *grid;
    ORTHANT_DO(scope, ort_grid_of_dataset(dataset, scope->threads, &grid, ort_scope_error(scope)));
    ort_scope_defer(scope, close_grid, grid);
    return grid;
}

json_t *ort_scope_provenance(ort_scope *scope, ort_dataset *dataset) {
    json_t *provenance;
    ORTHANT_DO(scope, ort_provenance_load(dataset, &provenance, ort_scope_error(scope)));
    return ort_scope_json(scope, provenance);
}

const char *ort_new_column_name(ort_scope *scope, const ort_dataset *dataset, const char *name) {
    if (!*name || *name == '.' || ort_text_valid_prefix(name, strlen(name)) < strlen(name))
        ort_raise(scope, ORTHANT_INVALID, "a name is UTF-8 text that does not start with a dot, and '%s' is not", name);
    char *stored = ort_scope_print(scope, "%s", name);
    for (char *dot = stored; (dot = strchr(dot, '.'));) *dot = '_';
    for (size_t d = 0; dataset->is_grid && d < dataset->dimension_count; d++)
        if (strcmp(stored, dataset->dimensions[d].name) == 0)
            ort_raise(scope, ORTHANT_INVALID, "'%s' is a dimension; choose another name", name);
    return stored;
}

static _Noreturn void refuse_existing(const ort_output *output) {
    ort_raise(output->scope, ORTHANT_CONFLICT, "'%s' exists already; --replace overwrites it", output->location);
}

static void check_inputs(const ort_output *output) {
    ORTHANT_DO(output->scope,
               ort_inputs_check(output->scope->inputs, output->location, ort_scope_error(output->scope)));
}

/* Gives whether a folder is there. */
static bool check_file(const ort_output *output) {
    struct stat facts;
    if (lstat(output->location, &facts) != 0) return false;
    if (!output->replace) refuse_existing(output);
    return ort_check_replaceable(output->scope, output->location, output->format && output->format->is_folder);
}

void ort_output_prepare_file(ort_output *output) {
    ort_scope *scope = output->scope;
    if (ort_store_has_scheme(output->location))
        ort_raise(scope, ORTHANT_INVALID, "files are written to local paths only");
    check_inputs(output);
    check_file(output);
    const char *path = output->location = ort_link_target(scope, output->location);
    int parent = strrchr(path, '/') ? (int)(strrchr(path, '/') + 1 - path) : 0;
    if (access(ort_scope_print(scope, "%.*s.", parent, path), W_OK) != 0)
        ort_raise(scope, ORTHANT_IO, "cannot write '%s': %s", path, ort_cause(errno));
    output->folder = ort_scope_folder(scope, ort_scope_print(scope, "%.*s.orthant-", parent, path));
}

static ort_output *open_dataset(ort_output *output, const char *location) {
    ORTHANT_DO(output->scope, ort_dataset_open_to_write(location, &output->dataset, ort_scope_error(output->scope)));
    ort_scope_defer(output->scope, close_dataset, output->dataset);
    output->location = output->dataset->store->location; /* which has no password in it */
    return output;
}

ort_output *ort_output_open(ort_scope *scope, const char *location, bool replace) {
    char *path = ort_scope_print(scope, "%s", location);
    for (size_t size = strlen(path); size > 1 && path[size - 1] == '/';) path[--size] = 0;
    ort_output *output =
        ort_scope_copy(scope, &(ort_output){scope, ort_format_to_write(scope, path), path, replace}, sizeof *output);
    if (!output->format) {
        check_inputs(open_dataset(output, location));
        if (output->dataset->version && !replace) refuse_existing(output);
        return output;
    }
    ort_output_prepare_file(output);
    return output;
}

static void open_only(ort_scope *scope, const void *context) {
    const ort_output *output = context;
    ort_output_open(scope, output->location, output->replace);
}

ort_status ort_output_check(const char *out, const ort_operation_options *options, ort_error *err) {
    return ort_operate(options, open_only, &(ort_output){.location = out, .replace = options->replace}, err);
}

ort_output *ort_output_scratch(ort_scope *scope, const ort_output *beside) {
    const char *parent = beside->folder ? beside->folder : ort_spill_folder();
    const char *folder = ort_scope_folder(scope, ort_scope_print(scope, "%s/orthant-", parent));
    return open_dataset(ort_scope_copy(scope, &(ort_output){scope}, sizeof(ort_output)),
                        ort_scope_print(scope, "%s%s/scratch.ort", *folder == '/' ? "" : "./", folder));
}

static int sync_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    int file = open(path, O_RDONLY | O_CLOEXEC), outcome = file < 0 || fsync(file) != 0 ? errno : 0;
    if (file >= 0) close(file);
    return outcome;
}

void ort_output_publish(const ort_output *output, const char *draft) {
    ort_scope *scope = output->scope;
    int problem = nftw(draft, sync_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    if (problem) ort_raise(scope, ORTHANT_IO, "%s", ort_cause(problem < 0 ? errno : problem));
    ORTHANT_DO(scope, ort_check_interrupt(ort_scope_error(scope)));
    check_inputs(output);
    bool swapping = check_file(output);
    ort_inherit_access(scope, output->location, draft);
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, output->location,
                  swapping          ? RENAME_EXCHANGE
                  : output->replace ? 0
                                    : RENAME_NOREPLACE) == 0)
        return;
    if (errno == EEXIST) refuse_existing(output);
    /* NFS and Lustre take no flags. */
    const char *earlier = errno == EINVAL ? ort_scope_print(scope, "%s/earlier", output->folder) : NULL;
    if (!earlier || (swapping && rename(output->location, earlier) != 0))
        ort_raise(scope, ORTHANT_IO, "%s", ort_cause(errno));
    if (rename(draft, output->location) == 0) return;
    problem = errno;
    if (swapping) rename(earlier, output->location);
    ort_raise(scope, ORTHANT_IO, "%s", ort_cause(problem));
}

/* Either the grid or the tables. */
static void write_file(const ort_output *output, ort_grid *grid, ort_rows *const *tables, size_t count) {
    ort_scope *scope = output->scope;
    const char *draft = ort_scope_print(scope, "%s/draft", output->folder);
    scope->writing = output->location;
    if (grid) output->format->write_grid(scope, draft, grid);
    else output->format->write_tables(scope, draft, tables, count);
    ort_output_publish(output, draft);
    scope->writing = NULL;
}

static const ort_buffer *provenance_text(ort_scope *scope, const json_t *provenance) {
    ort_buffer *text = ort_scope_buffer(scope);
    ort_provenance_write(provenance, text);
    ORTHANT_DO(scope, ort_buffer_status(text, ort_scope_error(scope)));
    return text;
}

static json_t *fresh_provenance(ort_scope *scope, const char *attributes) {
    json_t *provenance = ort_scope_provenance(scope, NULL);
    ort_scope_set(scope, provenance, "attributes", json_incref(ort_scope_parse(scope, attributes)));
    return provenance;
}

void ort_store_grid(ort_scope *scope, ort_dataset *dataset, ort_grid *grid, json_t *provenance, bool adding) {
    ort_grid_options options = {adding ? ORTHANT_GRID_ADD : ORTHANT_GRID_ANEW, .spread = -1, .memory = MEMORY,
                                .threads = scope->threads};
    if (!provenance) provenance = fresh_provenance(scope, grid->attributes);
    ORTHANT_DO(scope, ort_grid_write(dataset, grid, &options, provenance_text(scope, provenance), NULL,
                                     ort_scope_error(scope)));
}

void ort_store_rows(ort_scope *scope, ort_dataset *dataset, ort_rows *rows, json_t *provenance, bool adding) {
    ort_error *err = ort_scope_error(scope);
    ort_table_writer *writer;
    ORTHANT_DO(scope, ort_table_writer_open(
                          dataset, &(ort_table_options){.memory = MEMORY, .threads = scope->threads, .adding = adding},
                          &writer, err));
    ort_scope_defer(scope, close_writer, writer);
    ort_rows_describe(rows);
    ORTHANT_DO(scope, ort_table_writer_declare(writer, &rows->batch, rows->name, err));
    for (const ort_batch *batch; (batch = ort_rows_next(rows));)
        ORTHANT_DO(scope, ort_table_writer_add(writer, batch, err));
    if (!provenance) {
        /* The sources must add up to the rows, or those of a later append would be misplaced. */
        provenance = fresh_provenance(scope, rows->attributes);
        ort_scope_append(scope, json_object_get(provenance, "sources"),
                         json_pack("{sssI}", "file", rows->origin, "rows", (json_int_t)rows->given));
    }
    ORTHANT_DO(scope, ort_table_writer_commit(writer, provenance_text(scope, provenance), err));
}

/* Another dataset has the default layout. */
static void forget_packing(json_t *provenance) { json_object_del(provenance, "packing"); }

void ort_output_grid(ort_output *output, ort_grid *grid, json_t *provenance) {
    forget_packing(provenance);
    if (output->dataset) ort_store_grid(output->scope, output->dataset, grid, provenance, false);
    else if (ort_output_holds_tables(output)) ort_output_rows(output, ort_rows_of_grid(output->scope, grid), NULL);
    else write_file(output, grid, NULL, 0);
}

/* A dimension needs its length first, so the rows pass through a dataset. */
static ort_grid *spool(const ort_output *output, ort_rows *rows) {
    ort_scope *scope = output->scope;
    ort_rows_leave_out_lists(rows, output->format->name);
    ort_output *scratch = ort_output_scratch(scope, output);
    ort_store_rows(scope, scratch->dataset, rows, NULL, false);
    return ort_grid_of_events(scope, ort_scope_dataset(scope, scratch->location), rows->attributes);
}

void ort_output_rows(ort_output *output, ort_rows *rows, json_t *provenance) {
    forget_packing(provenance);
    if (output->dataset) ort_store_rows(output->scope, output->dataset, rows, provenance, false);
    else write_file(output, ort_output_holds_tables(output) ? NULL : spool(output, rows), &rows, 1);
}

void ort_output_tables(ort_output *output, ort_rows *const *tables, size_t count) {
    write_file(output, NULL, tables, count);
}
