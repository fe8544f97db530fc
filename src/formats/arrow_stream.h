/* arrow_stream.h: parses the messages of Arrow IPC streams, from memory.
 *
 * It takes the plain form that python/orthant/readers gives every table: uncompressed, and each column
 * null, bool, a number or a large string, inside any number of large lists that are never null. */
#pragma once

#include "formats/batch.h"

typedef enum ort_arrow_event { ORTHANT_ARROW_SCHEMA, ORTHANT_ARROW_BATCH } ort_arrow_event;

/* All zeros is ready for a schema. */
typedef struct ort_arrow_stream {
    ort_batch batch; /* its fields live until the next schema; its data points into the input */
    ort_arena schema;
    ort_buffer data;
} ort_arrow_stream;

/* Takes one message from `in`, whose bytes are aligned to 8. */
ORTHANT_MUST_USE ort_status ort_arrow_next(ort_arrow_stream *stream, ort_cursor *in, ort_arrow_event *event,
                                           ort_error *err);
void ort_arrow_stream_free(ort_arrow_stream *stream);
