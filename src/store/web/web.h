/* web.h: reads blobs that lie under one base URL. The HTTP store and the S3 store share this code. */
#pragma once

#include "store/web/client.h"

typedef struct ort_web_store {
    ort_store store;
    ort_http_client *client;
    ort_buffer base;       /* the prefix of every blob's URL; ends with a slash */
    const char *if_denied; /* advice to add to the error message after a 401 or 403 */
    ort_arena arena;
} ort_web_store;

/* Sends `request` to the blob's URL followed by `query`, and waits. `verb` names the action in error messages. */
ORTHANT_MUST_USE ort_status ort_web_ask(ort_store *store, const char *verb, const char *key, const char *query,
                                        ort_http_request *request, ort_error *err);
/* Converts a finished request's outcome and HTTP code to a status and an error message. */
ORTHANT_MUST_USE ort_status ort_web_judge(const ort_store *store, const char *verb, const char *key,
                                          const ort_http_request *request, ort_error *err);

/* Implementations of the functions in ort_store_calls. */
ort_status ort_web_get_ranges(ort_store *store, const char *key, const ort_range *ranges, size_t count, ort_error *err);
ort_status ort_web_get(ort_store *store, const char *key, ort_buffer *out, ort_error *err);
ort_status ort_web_get_size(ort_store *store, const char *key, uint64_t *size, ort_error *err);
void ort_web_start_read(ort_store *store, const char *key, ort_range range, ort_read_done done, void *context);
void ort_web_close(ort_store *store);

/* Returns the text of the next element `name`, or a failed cursor, and advances `xml` past it. This is enough for S3's
 * replies, which have no nesting of one name, no attributes on these elements, and no CDATA. */
ort_cursor ort_xml_element(ort_cursor *xml, const char *name);
