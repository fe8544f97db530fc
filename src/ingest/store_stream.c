#include "ingest/store_stream.h"

#include <inttypes.h>
#include <string.h>

#include "abstracts/definitions/list.h"
#include "abstracts/definitions/view.h"
#include "dataset/deferred.h"
#include "dataset/provenance.h"
#include "formats/arrow/import.h"
#include "ingest/target.h"
#include "reorganize/reorganize.h"
#include "reorganize/revise.h"
#include "reorganize/sorting.h"
#include "views/stored_rows.h"
#include "write/output.h"

static const char source_name[] = "memory";

typedef struct request {
    struct ArrowArrayStream *stream;
    const char *location;
    ort_dataset *dataset;
    const ort_build_options *options;
    bool replace;
} request;

static ort_arrow_import *open_stream(ort_scope *scope, const ort_dataset *dataset, struct ArrowArrayStream *stream) {
    ort_arrow_import *import = ort_arrow_import_open(scope, stream);
    ort_field *fields = (ort_field *)import->batch.fields;
    json_t *seen = ort_scope_parse(scope, NULL);
    if (!import->batch.field_count) ort_raise(scope, ORTHANT_INVALID, "there are no columns to store");
    for (ort_field *field = fields; field < fields + import->batch.field_count; field++) {
        field->name = ort_new_column_name(scope, dataset, field->name);
        if (json_object_get(seen, field->name))
            ort_raise(scope, ORTHANT_INVALID, "two columns are both called '%s'", field->name);
        ort_scope_set(scope, seen, field->name, json_true());
    }
    return import;
}

static ort_table_writer *open_writer(ort_scope *scope, ort_dataset *dataset, const ort_table_options *options,
                                     const ort_batch *schema) {
    ort_table_writer *writer = ort_open_revising_writer(scope, dataset, options, schema, NULL);
    ORTHANT_DO(scope, ort_table_writer_declare(writer, schema, source_name, ort_scope_error(scope)));
    return writer;
}

/* Gives a writer that has taken every batch, and their rows. It stops early once these are past `most`. */
static ort_table_writer *take_all(ort_arrow_import *import, ort_dataset *dataset, const ort_table_options *options,
                                  uint64_t most, uint64_t *rows) {
    ort_scope *scope = import->scope;
    ort_table_writer *writer = open_writer(scope, dataset, options, &import->batch);
    *rows = 0;
    for (const ort_batch *batch; (batch = ort_arrow_import_next(import)) && (*rows += batch->rows) <= most;)
        ORTHANT_DO(scope, ort_table_writer_add(writer, batch, ort_scope_error(scope)));
    return writer;
}

static ort_status commit(ort_scope *scope, ort_table_writer *writer, ort_dataset *earlier, const json_t *provenance) {
    ort_buffer *text = ort_scope_buffer(scope);
    ORTHANT_DO(scope, ort_provenance_write_brief(earlier, provenance, text, ort_scope_error(scope)));
    return ort_table_writer_commit(writer, text, ort_scope_error(scope));
}

static ort_status store_draft(const char *location, const ort_build_options *options, void *stream, ort_error *err) {
    return ort_store_events(location, stream, options, err);
}

/* Commits rows that a writer has taken from memory. */
static ort_status commit_events(ort_scope *scope, ort_table_writer *writer, ort_dataset *earlier, json_t *provenance,
                                uint64_t rows, const char *attributes) {
    ort_scope_append(scope, json_object_get(provenance, "sources"),
                     json_pack("{sssI}", "file", source_name, "rows", (json_int_t)rows));
    if (json_object_update_missing(json_object_get(provenance, "attributes"), ort_scope_parse(scope, attributes)) != 0)
        ORTHANT_DO(scope, ort_no_memory(ort_scope_error(scope)));
    return commit(scope, writer, earlier, provenance);
}

static ort_dataset *if_appending(ort_dataset *dataset, const ort_build_options *options) {
    return options->mode == ORTHANT_BUILD_APPEND ? dataset : NULL;
}

static json_t *provenance_for(ort_scope *scope, ort_dataset *dataset, const ort_build_options *options) {
    json_t *provenance;
    ORTHANT_DO(scope, ort_provenance_load_brief(if_appending(dataset, options), &provenance, ort_scope_error(scope)));
    ort_scope_json(scope, provenance);
    ORTHANT_DO(scope, ort_build_choose_packing(options, provenance, ort_scope_error(scope)));
    return provenance;
}

/* A stream can be read only once, so the later tries of an append read its events from where the first stored them. */
typedef struct retry {
    const request *asked;
    ort_race *race;
    ort_dataset *stored;
    uint64_t first_row;
    const ort_arrow_import *import;
} retry;

static ort_rows *stored_events(ort_scope *scope, const retry *self) {
    const ort_batch *schema = &self->import->batch;
    ort_query_options *from = ort_scope_copy(scope, &(ort_query_options){.first_row = self->first_row}, sizeof *from);
    ort_event_choice choice = {self->stored, ort_scope_zeroed(scope, schema->field_count, sizeof(ort_column *)),
                               schema->field_count, ort_computed_open(scope, self->stored, "True", from, true),
                               .first_row = self->first_row - self->first_row % self->stored->layout.leaf_shape[0]};
    for (size_t i = 0; i < schema->field_count; i++)
        choice.columns[i] = ort_column_named(scope, self->stored, schema->fields[i].name);
    return ort_rows_of_events(scope, &choice);
}

static void append_again(ort_scope *scope, const void *context) {
    const retry *self = context;
    const ort_build_options *options = self->asked->options;
    ort_dataset *dataset = ort_open_target(scope, self->asked->location, options, false, self->race);
    json_t *provenance = provenance_for(scope, dataset, options);
    ort_table_options writing = ort_build_table_options(options, provenance);
    ort_rows *rows = stored_events(scope, self);
    ort_rows_describe(rows);
    ort_table_writer *writer = open_writer(scope, dataset, &writing, &rows->batch);
    for (const ort_batch *batch; (batch = ort_rows_next(rows));)
        ORTHANT_DO(scope, ort_table_writer_add(writer, batch, ort_scope_error(scope)));
    ORTHANT_DO(scope, commit_events(scope, writer, if_appending(dataset, options), provenance, rows->given,
                                    self->import->note));
}

static void append_draft(ort_scope *scope, const void *context) {
    const retry *self = context;
    const ort_build_options *options = self->asked->options;
    ort_dataset *dataset = ort_open_target(scope, self->asked->location, options, false, self->race);
    ORTHANT_DO(scope, ort_reorganize(self->stored, dataset, options, &(ort_reorganized){0}, ort_scope_error(scope)));
}

static void append_sorted(ort_scope *scope, const request *asked, ort_race *race) {
    ort_build_options plain = *asked->options;
    ort_check_sort_syntax(scope, plain.sort_by);
    plain.sort_by = NULL;
    plain.mode = ORTHANT_BUILD_NEW;
    plain.abstracts = (ort_abstract_requests){0};
    const char *location = ort_output_scratch(scope, &(ort_output){0})->location;
    ORTHANT_DO(scope, ort_store_events(location, asked->stream, &plain, ort_scope_error(scope)));
    retry draft = {asked, race, ort_scope_dataset(scope, location)};
    ORTHANT_DO(scope, ort_run_until_won(asked->options, race, append_draft, &draft, ort_scope_error(scope)));
}

static void store_events(ort_scope *scope, const void *context) {
    const request *asked = context;
    const ort_build_options *options = asked->options;
    ort_error *err = ort_scope_error(scope);
    ort_race *race = ort_scope_zeroed(scope, 1, sizeof *race);
    ORTHANT_DO(scope, ort_build_check_options(options, false, err));
    if (options->mode == ORTHANT_BUILD_APPEND && options->sort_by && !options->workload.count) {
        append_sorted(scope, asked, race);
        return;
    }
    ort_dataset *dataset = ort_open_target(scope, asked->location, options, false, race);
    if (options->workload.count || options->sort_by) {
        ORTHANT_DO(scope,
                   ort_build_for_workload(dataset, options, store_draft, asked->stream, &(ort_reorganized){0}, err));
        return;
    }
    ort_arrow_import *import = open_stream(scope, dataset, asked->stream);
    json_t *provenance = provenance_for(scope, dataset, options);
    ort_table_options writing = ort_build_table_options(options, provenance);
    uint64_t rows;
    ort_table_writer *writer = take_all(import, dataset, &writing, UINT64_MAX, &rows);
    ort_status status = commit_events(scope, writer, if_appending(dataset, options), provenance, rows, import->note);
    if (race->is_lost) {
        retry again = {asked, race, ort_scope_child(scope, dataset, &race->manifest), ort_dataset_rows(dataset),
                       import};
        status = ort_run_until_won(options, race, append_again, &again, err);
    }
    ORTHANT_DO(scope, status);
}

static void store_columns(ort_scope *scope, const void *context) {
    const request *asked = context;
    ort_dataset *dataset = asked->dataset;
    if (dataset->is_grid) ort_raise(scope, ORTHANT_INVALID, "'%s' holds a grid, not events", dataset->store->location);
    ORTHANT_DO(scope, ort_dataset_check_changeable(dataset, ort_scope_error(scope)));
    ort_arrow_import *import = open_stream(scope, dataset, asked->stream);
    for (size_t i = 0; i < import->batch.field_count && !asked->replace; i++) {
        const ort_column *existing;
        ORTHANT_DO(scope, ort_dataset_find(dataset, import->batch.fields[i].name, &existing, ort_scope_error(scope)));
        if (existing)
            ort_raise(scope, ORTHANT_CONFLICT, "the dataset has '%s' already; --replace defines it anew",
                      existing->name);
    }
    uint64_t rows, events = ort_dataset_rows(dataset);
    ort_table_options options = {.memory = ORTHANT_USUAL_BUILD_MEMORY, .threads = scope->threads, .adding = true};
    ort_table_writer *writer = take_all(import, dataset, &options, events, &rows);
    if (rows != events)
        ort_raise(scope, ORTHANT_BAD_DATA,
                  "the new columns have %s%" PRIu64 " rows, and the dataset has %" PRIu64 " events",
                  rows > events ? "at least " : "", rows, events);
    ort_definition_list *definitions = &ort_definitions_load(scope, dataset)->columns;
    for (size_t i = 0; i < import->batch.field_count; i++)
        ort_definitions_add(scope, definitions, dataset, import->batch.fields[i].name, NULL, false);
    ort_scope_define(scope, dataset, definitions);
    ORTHANT_DO(scope, commit(scope, writer, NULL, ort_scope_provenance(scope, dataset)));
}

ort_status ort_store_events(const char *location, struct ArrowArrayStream *stream, const ort_build_options *options,
                            ort_error *err) {
    return ort_scope_run(&(ort_scope){options->threads, options->on_message, options->context}, store_events,
                         &(request){stream, location, .options = options}, err);
}

ort_status ort_store_columns(ort_dataset *dataset, struct ArrowArrayStream *stream,
                             const ort_operation_options *options, ort_error *err) {
    return ort_operate(options, store_columns, &(request){stream, .dataset = dataset, .replace = options->replace},
                       err);
}
