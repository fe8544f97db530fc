/* The reader (python/orthant/readers) gets a request of NUL-terminated "key=value" words, and answers with
 * Arrow streams. Each schema carries a JSON note with one of these keys:
 *
 *     plan      first: how many "files" follow, how many the dataset has ("known"), and the "renames" of its row.file
 *               values. The schema's fields are those that take the place of its untyped columns
 *     opening   the file that it is about to read
 *     source    a file's record for the provenance: its rows start here
 *     rows      more of the same file, with other columns
 *     skipped   a record for the provenance
 *     message   for the user
 *     unaligned a prefix whose lists may differ in length, after the last file of a survey
 *     waiting   the end of the answer to a request that ended in "survey"; another request may follow
 *     error     the build has failed; with "usage", "environment" or "no_memory" unless a file is at fault
 */
#include "ingest/build_events.h"

#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>

#include "base/child.h"
#include "base/threads.h"
#include "dataset/provenance.h"
#include "formats/arrow_stream.h"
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
    ort_python reader;
    ort_arrow_stream stream;
    ort_buffer request, file;
    ort_build_progress progress;
    bool reader_waits;
    size_t files_begun, files_planned;
    uint64_t rows_left; /* in the current file */
} build;

static void add_word(ort_buffer *request, const char *key, const char *value) {
    ort_buffer_print(request, "%s=%s", key, value);
    ort_buffer_add_byte(request, 0);
}

static void add_words(ort_buffer *request, const char *key, ort_words words) {
    for (size_t i = 0; i < words.count; i++) add_word(request, key, words.items[i]);
}

static void write_request(const ort_build_options *options, ort_buffer *request) {
    add_words(request, "file", options->files);
    for (size_t i = 0; i < options->friend_count; i++) {
        add_word(request, "chain", "");
        add_words(request, "friend", options->friends[i]);
    }
    add_words(request, "columns", options->columns);
    add_words(request, "label", options->labels);
    if (options->tree) add_word(request, "tree", options->tree);
    if (options->cluster) add_word(request, "cluster", options->cluster);
    if (options->skip_bad) add_word(request, "skip_bad", "");
    if (options->repeat) add_word(request, "repeat", "");
    ort_buffer_print(request, "memory=%" PRIu64 "%cthreads=%d%c", options->memory, 0,
                     ort_thread_count(options->threads), 0);
    add_words(request, "exact", options->deferred);
    if (options->deferring) add_word(request, "survey", "");
}

static const char *text_in(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static ort_status record(build *self, const char *list, json_t *item, ort_error *err) {
    return json_array_append(json_object_get(self->provenance, list), item) == 0 ? ORTHANT_OK : ort_no_memory(err);
}

static ort_status in_this_file(const build *self, ort_status status, ort_error *err) {
    bool blame = status != ORTHANT_OK && status != ORTHANT_INTERRUPTED && self->file.size;
    return blame ? ort_wrap(err, status, "'%s'", (const char *)self->file.bytes) : status;
}

static void open_writer(ort_scope *scope, const void *context) {
    build *self = *(build *const *)context;
    const ort_build_options *options = self->options;
    ort_table_options writing = ort_build_table_options(options, self->provenance);
    writing.adding = options->deferred.count;
    writing.deferring = options->deferring;
    self->writer = ort_open_revising_writer(scope, self->dataset, &writing, &self->stream.batch, self->renames);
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

static ort_status status_of(const json_t *error) {
    return json_object_get(error, "usage")         ? ORTHANT_INVALID
           : json_object_get(error, "environment") ? ORTHANT_IO
           : json_object_get(error, "no_memory")   ? ORTHANT_NO_MEMORY
                                                   : ORTHANT_BAD_DATA;
}

static ort_status obey(build *self, const json_t *note, ort_error *err) {
    json_t *source = json_object_get(note, "source"), *skipped = json_object_get(note, "skipped");
    if (text_in(note, "error")) return ort_fail(err, status_of(note), "%s", text_in(note, "error"));
    if (text_in(note, "message")) self->options->on_message(self->options->context, text_in(note, "message"));
    if (json_object_get(note, "plan")) ORTHANT_TRY(take_plan(self, json_object_get(note, "plan"), err));
    if (text_in(note, "opening")) {
        self->file.size = 0;
        ort_buffer_print(&self->file, "%s", text_in(note, "opening"));
        self->files_begun++;
        ORTHANT_TRY(ort_buffer_status(&self->file, err));
    }
    if (text_in(note, "unaligned")) ort_table_writer_allow_unequal_lengths(self->writer, text_in(note, "unaligned"));
    self->reader_waits = json_object_get(note, "waiting");
    if (skipped) {
        self->progress.files_skipped++;
        ORTHANT_TRY(record(self, "skipped", skipped, err));
    }
    if (source) ORTHANT_TRY(take_source(self, source, json_object_get(note, "attributes"), err));
    if (!source && !json_object_get(note, "rows")) return ORTHANT_OK;
    return in_this_file(
        self, ort_table_writer_declare(self->writer, &self->stream.batch, (const char *)self->file.bytes, err), err);
}

static ort_status take_schema(build *self, ort_error *err) {
    json_t *note = json_loads(self->stream.note, JSON_ALLOW_NUL, NULL);
    ort_status status = note ? obey(self, note, err) : ort_fail(err, ORTHANT_BAD_DATA, "the reader's note is not JSON");
    json_decref(note);
    return status;
}

static ort_status take_batch(build *self, ort_error *err) {
    const ort_batch *batch = &self->stream.batch;
    ort_status status = ort_table_writer_add(self->writer, batch, err);
    if (status == ORTHANT_BAD_DATA) return in_this_file(self, status, err);
    ORTHANT_TRY(status);
    self->rows_left -= batch->rows;
    double rows = json_number_value(json_object_get(self->source, "rows"));
    self->progress.done =
        ((double)self->files_begun - (double)self->rows_left / ORTHANT_MAX(rows, 1)) / (double)self->files_planned;
    self->progress.file = (const char *)self->file.bytes;
    self->progress.rows_added += batch->rows;
    self->options->on_progress(self->options->context, &self->progress);
    return ORTHANT_OK;
}

static void describe_target(ort_scope *scope, const void *context) {
    build *self = *(build *const *)context;
    json_t *provenance = self->provenance;
    if (self->target != self->dataset) {
        ORTHANT_DO(scope, ort_provenance_load(self->target, &provenance, ort_scope_error(scope)));
        ort_scope_json(scope, provenance);
    }
    add_word(&self->request, "stored", ort_stored_facts(scope, self->target, provenance));
}

/* Python takes longer to start than to read many a file, so one reader serves for a survey and the values after it. */
static ort_status ask_reader(build *self, ort_error *err) {
    ort_python *waiting = self->options->reader;
    if (waiting && waiting->pid) self->reader = *waiting, waiting->pid = 0;
    else ORTHANT_TRY(ort_python_start("orthant.readers", NULL, &self->reader, err));
    if (self->target) ORTHANT_TRY(ort_scope_run(&(ort_scope){self->options->threads}, describe_target, &self, err));
    write_request(self->options, &self->request);
    ORTHANT_TRY(ort_buffer_status(&self->request, err));
    ort_python_send(&self->reader, self->request.bytes, self->request.size);
    if (!self->options->deferring) shutdown(self->reader.socket, SHUT_WR);
    return ORTHANT_OK;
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

static ort_status run(build *self, ort_error *err) {
    const ort_build_options *options = self->options;
    bool append = options->mode == ORTHANT_BUILD_APPEND;
    self->target = append ? self->dataset : options->known;
    if (self->target && !self->target->version) self->target = NULL;
    ORTHANT_TRY(ort_provenance_load(append ? self->dataset : NULL, &self->provenance, err));
    ORTHANT_TRY(ort_build_choose_packing(options, self->provenance, err));
    ORTHANT_TRY(ask_reader(self, err));

    self->stream.fd = self->reader.socket;
    for (ort_arrow_event event; !self->reader_waits;) {
        ort_status status = ort_arrow_next(&self->stream, &event, err);
        if (status != ORTHANT_OK && !self->stream.note) break; /* it never started: its exit status says more */
        ORTHANT_TRY(in_this_file(self, status, err));
        if (event == ORTHANT_ARROW_END) break;
        ORTHANT_TRY(event == ORTHANT_ARROW_SCHEMA ? take_schema(self, err) : take_batch(self, err));
    }
    if (self->reader_waits && options->reader) *options->reader = self->reader, self->reader.pid = 0;
    else ORTHANT_TRY(in_this_file(self, ort_python_finish(&self->reader, err), err));
    if (self->files_begun != self->files_planned || self->rows_left || !(self->source || self->progress.files_known))
        return ort_fail(err, ORTHANT_IO, "the Python reader stopped early");
    self->progress.is_unchanged = !self->source;
    if (self->progress.is_unchanged) return make_lacking_abstracts(self->target, err);

    self->request.size = 0;
    ort_provenance_write(self->provenance, &self->request);
    return ort_table_writer_commit(self->writer, &self->request, err);
}

ort_status ort_build_events(ort_dataset *dataset, const ort_build_options *options, ort_build_progress *summary,
                            ort_error *err) {
    build self = {options, dataset, .scope = &(ort_scope){options->threads, options->on_message, options->context}};
    ort_status status = run(&self, err);
    if (status == ORTHANT_OK) {
        *summary = self.progress;
        summary->file = NULL;
        summary->size = summary->is_unchanged ? (ort_table_size){0} : ort_table_writer_size(self.writer);
    }
    ort_python_stop(&self.reader);
    ort_scope_end(self.scope);
    json_decref(self.renames);
    json_decref(self.provenance);
    ort_arrow_stream_free(&self.stream);
    ort_buffer_free(&self.request);
    ort_buffer_free(&self.file);
    return status;
}
