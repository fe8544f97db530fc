/* event_source.h: the event files of one build, as a sequence of items. A reader of events implements it, and
 * ingest/build_events.c stores what it gives.
 *
 * The order is: PLAN; for each file OPENING, and then either SKIPPED, or SOURCE and its ROWS; any UNALIGNED; END. */
#pragma once

#include <jansson.h>

#include "formats/batch.h"
#include "options/build.h"

typedef enum ort_event_item_kind {
    ORTHANT_EVENTS_PLAN,      /* `record` has how many "files" follow, how many the dataset has already ("known"), and
                               * any "renames" of row.file values. `batch` has the fields that replace untyped columns */
    ORTHANT_EVENTS_OPENING,   /* `text` is the path of the next file; it stays valid until the next such item */
    ORTHANT_EVENTS_SKIPPED,   /* `record` has that "file" and the "reason", for the provenance */
    ORTHANT_EVENTS_SOURCE,    /* `record` has that "file", its "rows" and its "identity", for the provenance.
                               * `attributes` are the file's, and `batch` has its fields */
    ORTHANT_EVENTS_COLUMNS,   /* `batch` has other fields, for the further rows of the same file */
    ORTHANT_EVENTS_ROWS,      /* `batch` has rows */
    ORTHANT_EVENTS_UNALIGNED, /* while deferring: lists whose names start with `text` may differ in length */
    ORTHANT_EVENTS_END,
} ort_event_item_kind;

/* Borrowed until the next item. */
typedef struct ort_event_item {
    ort_event_item_kind kind;
    const ort_batch *batch;
    const char *text;
    json_t *record, *attributes;
} ort_event_item;

/* Each reader's own struct starts with this one. */
typedef struct ort_event_source ort_event_source;
struct ort_event_source {
    const char *name;                                                                  /* of the reader, for messages */
    ort_status (*next)(ort_event_source *source, ort_event_item *out, ort_error *err); /* failures name the file */
    void (*close)(ort_event_source *source);
};

/* `options` is borrowed. `stored` describes the dataset of an append (see ingest/stored_facts.h), or is NULL. The
 * caller closes `*out` if it was set, after a failure too. */
typedef ort_status ort_event_opener(const ort_build_options *options, const char *stored, ort_event_source **out,
                                    ort_error *err);

/* Puts a file's name in front of a failure. `path` may be NULL. */
static inline ort_status ort_in_file(const char *path, ort_status status, ort_error *err) {
    return path && status != ORTHANT_OK && status != ORTHANT_INTERRUPTED ? ort_wrap(err, status, "'%s'", path) : status;
}
