/* The child is python/orthant/readers. The bytes of a request are NUL-terminated "key=value" words. The bytes of each
 * answer are one Arrow IPC message: a batch of rows, or a schema. A schema's note has one of these keys:
 *
 *     plan, opening, skipped, source, unaligned   the items of event_source.h
 *     rows      the item ORTHANT_EVENTS_COLUMNS
 *     message   for the user; it may come with another key
 *     waiting   ends the answer to a request with the word "survey"; another request may follow
 *     error     the build has failed */
#include "formats/in/python_events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/threads.h"
#include "formats/arrow_stream.h"

typedef struct python_events {
    ort_event_source source;
    const ort_build_options *options;
    ort_python child;
    json_t *note, *opening; /* the last note, and the path of the current file */
    ort_buffer bytes;
    ort_arrow_stream stream;
} python_events;

static void add_word(ort_buffer *request, const char *key, const char *value) {
    ort_buffer_print(request, "%s=%s", key, value);
    ort_buffer_add_byte(request, 0);
}

static void add_words(ort_buffer *request, const char *key, ort_words words) {
    for (size_t i = 0; i < words.count; i++) add_word(request, key, words.items[i]);
}

static void write_request(const ort_build_options *options, const char *stored, ort_buffer *request) {
    if (stored) add_word(request, "stored", stored);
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

static ort_status receive(python_events *self, ort_arrow_event *event, ort_error *err) {
    uint64_t size;
    ORTHANT_TRY(ort_message_receive(&self->child, &self->note, &size, err));
    ORTHANT_TRY(ort_python_receive(self->child.socket, ort_buffer_reset(&self->bytes, size), size, err));
    return ort_arrow_next(&self->stream, &(ort_cursor){self->bytes.bytes, size}, event, err);
}

/* False if the note is of no item. */
static bool read_item(python_events *self, ort_event_item *out) {
    static const char *const keys[] = {[ORTHANT_EVENTS_PLAN] = "plan",       [ORTHANT_EVENTS_OPENING] = "opening",
                                       [ORTHANT_EVENTS_SKIPPED] = "skipped", [ORTHANT_EVENTS_SOURCE] = "source",
                                       [ORTHANT_EVENTS_COLUMNS] = "rows",    [ORTHANT_EVENTS_UNALIGNED] = "unaligned",
                                       [ORTHANT_EVENTS_END] = "waiting"};
    for (ort_event_item_kind kind = 0; kind < ORTHANT_COUNT(keys); kind++) {
        json_t *value = keys[kind] ? json_object_get(self->note, keys[kind]) : NULL;
        if (!value) continue;
        *out = (ort_event_item){kind, &self->stream.batch, json_string_value(value), value,
                                json_object_get(self->note, "attributes")};
        if (kind == ORTHANT_EVENTS_OPENING) json_decref(self->opening), self->opening = json_incref(value);
        if (kind == ORTHANT_EVENTS_END) *self->options->reader = self->child, self->child.pid = 0;
        return true;
    }
    return false;
}

static ort_status next(ort_event_source *source, ort_event_item *out, ort_error *err) {
    python_events *self = (python_events *)source;
    const char *file = json_string_value(self->opening);
    do {
        ort_arrow_event event;
        ort_status status = receive(self, &event, err);
        /* If the child never answered, its exit status says more than its output. After Ctrl-C, a child that has a
         * cluster's job is waited for and not killed, so that it releases the job. */
        bool has_ended = status == ORTHANT_NOT_FOUND || (status != ORTHANT_OK && !self->note) ||
                         (status == ORTHANT_INTERRUPTED && self->options->cluster);
        *out = (ort_event_item){has_ended ? ORTHANT_EVENTS_END : ORTHANT_EVENTS_ROWS, &self->stream.batch};
        if (has_ended) return ort_in_file(file, ort_python_finish(&self->child, err), err);
        if (status != ORTHANT_OK || event == ORTHANT_ARROW_BATCH) return ort_in_file(file, status, err);
        ORTHANT_TRY(ort_message_failure(self->note, err));
        const char *message = json_string_value(json_object_get(self->note, "message"));
        if (message) self->options->on_message(self->options->context, message);
    } while (!read_item(self, out));
    return ORTHANT_OK;
}

static void close_source(ort_event_source *source) {
    python_events *self = (python_events *)source;
    ort_python_stop(&self->child);
    json_decref(self->note);
    json_decref(self->opening);
    ort_buffer_free(&self->bytes);
    ort_arrow_stream_free(&self->stream);
    free(self);
}

/* Python takes longer to start than to read many a file, so one child serves for a survey and the values after it. */
ort_status ort_python_events_open(const ort_build_options *options, const char *stored, ort_event_source **out,
                                  ort_error *err) {
    python_events *self = malloc(sizeof *self);
    if (!self) return ort_no_memory(err);
    *self = (python_events){{"Python", next, close_source}, options};
    *out = &self->source;
    if (options->reader && options->reader->pid) self->child = *options->reader, options->reader->pid = 0;
    else ORTHANT_TRY(ort_python_start("orthant.readers", &self->child, err));
    write_request(options, stored, &self->bytes);
    ORTHANT_TRY(ort_buffer_status(&self->bytes, err));
    ort_status status = ort_message_send(&self->child, json_object(), self->bytes.bytes, self->bytes.size, err);
    if (!options->deferring) shutdown(self->child.socket, SHUT_WR);
    return status == ORTHANT_NOT_FOUND ? ORTHANT_OK : status; /* `next` will learn why it has stopped listening */
}
