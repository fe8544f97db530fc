#include "ingest/build_events.h"

#include "dataset/provenance.h"
#include "ingest/stored_facts.h"
#include "reorganize/revise.h"

typedef struct build {
    const ort_build_options *options;
    ort_dataset *dataset;
    ort_dataset *target; /* that the rows join: the dataset, the one that it is a draft for, or NULL */
    ort_scope *scope;    /* owns the writer */
    ort_table_writer *writer;
    json_t *provenance, *source;
    json_t *renames; /* until the first source has recorded them */
    ort_event_source *reader;
    ort_event_item item;
    const char *file;
    ort_buffer text;
    ort_build_progress progress;
    size_t files_begun, files_planned;
    uint64_t rows_left; /* in the current file */
} build;

static ort_status record(build *self, const char *list, json_t *item, ort_error *err) {
    return json_array_append(json_object_get(self->provenance, list), item) == 0 ? ORTHANT_OK : ort_no_memory(err);
}

static void open_writer(ort_scope *scope, const void *context) {
    build *self = *(build *const *)context;
    const ort_build_options *options = self->options;
    ort_table_options writing = ort_build_table_options(options, self->provenance);
    writing.adding = options->deferred.count;
    writing.deferring = options->deferring;
    self->writer = ort_open_revising_writer(scope, self->dataset, &writing, self->item.batch, self->renames);
}

static ort_status take_plan(build *self, const json_t *plan, ort_error *err) {
    json_t *renames = json_object_get(plan, "renames");
    self->files_planned = (size_t)json_integer_value(json_object_get(plan, "files"));
    self->progress.files_known = (size_t)json_integer_value(json_object_get(plan, "known"));
    self->renames = json_object_size(renames) ? json_incref(renames) : NULL;
    return self->files_planned ? ort_scope_step(self->scope, open_writer, &self, err) : ORTHANT_OK;
}

static ort_status take_source(build *self, json_t *source, json_t *attributes, ort_error *err) {
    ORTHANT_TRY(record(self, "sources", source, err));
    self->source = source;
    self->rows_left = (uint64_t)json_integer_value(json_object_get(source, "rows"));
    json_t *renames = self->renames;
    self->renames = NULL;
    if ((renames && json_object_set_new(json_object_get(source, "identity"), "renames", renames) != 0) ||
        json_object_update_missing(json_object_get(self->provenance, "attributes"), attributes) != 0)
        return ort_no_memory(err);
    return ORTHANT_OK;
}

static ort_status take_rows(build *self, const ort_batch *batch, ort_error *err) {
    ort_status status = ort_table_writer_add(self->writer, batch, err);
    if (status == ORTHANT_BAD_DATA) return ort_in_file(self->file, status, err);
    ORTHANT_TRY(status);
    self->rows_left -= batch->rows;
    double rows = json_number_value(json_object_get(self->source, "rows"));
    self->progress.done =
        ((double)self->files_begun - (double)self->rows_left / ORTHANT_MAX(rows, 1)) / (double)self->files_planned;
    self->progress.file = self->file;
    self->progress.rows_added += batch->rows;
    self->options->on_progress(self->options->context, &self->progress);
    return ORTHANT_OK;
}

static ort_status take_item(build *self, const ort_event_item *item, ort_error *err) {
    switch (item->kind) {
    case ORTHANT_EVENTS_PLAN: return take_plan(self, item->record, err);
    case ORTHANT_EVENTS_OPENING: self->file = item->text, self->files_begun++; break;
    case ORTHANT_EVENTS_SKIPPED: self->progress.files_skipped++; return record(self, "skipped", item->record, err);
    case ORTHANT_EVENTS_SOURCE:
        ORTHANT_TRY(take_source(self, item->record, item->attributes, err));
        __attribute__((fallthrough));
    case ORTHANT_EVENTS_COLUMNS:
        return ort_in_file(self->file, ort_table_writer_declare(self->writer, item->batch, self->file, err), err);
    case ORTHANT_EVENTS_ROWS: return take_rows(self, item->batch, err);
    case ORTHANT_EVENTS_UNALIGNED: ort_table_writer_allow_unequal_lengths(self->writer, item->text); break;
    case ORTHANT_EVENTS_END: break;
    }
    return ORTHANT_OK;
}

static void describe_target(ort_scope *scope, const void *context) {
    build *self = *(build *const *)context;
    json_t *provenance = self->provenance;
    if (self->target != self->dataset) {
        ORTHANT_DO(scope, ort_provenance_load(self->target, &provenance, ort_scope_error(scope)));
        ort_scope_json(scope, provenance);
    }
    ort_buffer_print(&self->text, "%s", ort_stored_facts(scope, self->target, provenance));
    ORTHANT_DO(scope, ort_buffer_status(&self->text, ort_scope_error(scope)));
}

/* An append that brings no new file still makes the abstracts that it asks for. */
static ort_status make_lacking_abstracts(ort_dataset *target, ort_error *err) {
    ort_abstract_updates updates = *target->updates;
    ort_dataset *dataset = updates.viewed ? updates.viewed : target;
    updates.viewed = NULL;
    updates.columns = NULL;
    for (size_t i = 0; i < updates.requests.count; i++) {
        const ort_named *existing;
        ORTHANT_TRY(ort_named_find(dataset, updates.requests.items[i].name, &existing, err));
        if (!existing) return ort_commit_abstracts(dataset, &updates, err);
    }
    return ORTHANT_OK;
}

static ort_status run(build *self, ort_event_opener *open_events, ort_error *err) {
    const ort_build_options *options = self->options;
    bool append = options->mode == ORTHANT_BUILD_APPEND;
    self->target = append ? self->dataset : options->known;
    if (self->target && !self->target->version) self->target = NULL;
    ORTHANT_TRY(ort_provenance_load(append ? self->dataset : NULL, &self->provenance, err));
    ORTHANT_TRY(ort_build_choose_packing(options, self->provenance, err));
    if (self->target) ORTHANT_TRY(ort_scope_run(&(ort_scope){options->threads}, describe_target, &self, err));
    ORTHANT_TRY(open_events(options, (const char *)self->text.bytes, &self->reader, err));
    do {
        ORTHANT_TRY(self->reader->next(self->reader, &self->item, err));
        ORTHANT_TRY(take_item(self, &self->item, err));
    } while (self->item.kind != ORTHANT_EVENTS_END);
    if (self->files_begun != self->files_planned || self->rows_left || !(self->source || self->progress.files_known))
        return ort_fail(err, ORTHANT_IO, "the %s reader stopped early", self->reader->name);
    self->progress.is_unchanged = !self->source;
    if (self->progress.is_unchanged) return make_lacking_abstracts(self->target, err);

    self->text.size = 0;
    ort_provenance_write(self->provenance, &self->text);
    return ort_table_writer_commit(self->writer, &self->text, err);
}

ort_status ort_build_events(ort_dataset *dataset, const ort_build_options *options, ort_event_opener *open_events,
                            ort_build_progress *summary, ort_error *err) {
    build self = {options, dataset, .scope = &(ort_scope){options->threads, options->on_message, options->context}};
    ort_status status = run(&self, open_events, err);
    if (status == ORTHANT_OK) {
        *summary = self.progress;
        summary->file = NULL;
        summary->size = summary->is_unchanged ? (ort_table_size){0} : ort_table_writer_size(self.writer);
    }
    ort_scope_end(self.scope);
    if (self.reader) self.reader->close(self.reader);
    json_decref(self.renames);
    json_decref(self.provenance);
    ort_buffer_free(&self.text);
    return status;
}
