/* routes.h: turns a request to the data server into a reply, independently of the HTTP library. */
#pragma once

#include <semaphore.h>

#include "server/site.h"

typedef struct ort_server_request {
    const char *path; /* percent-decoded */
    /* Look up a header or a query parameter by name. Both return NULL if the request lacks it. */
    const char *(*header)(const struct ort_server_request *, const char *name);
    const char *(*parameter)(const struct ort_server_request *, const char *name);
    void *connection;
} ort_server_request;

/* An HTTP reply. A zeroed struct is an empty one. */
typedef struct ort_reply {
    unsigned code;
    const char *type;
    bool is_immutable;
    ort_buffer headers; /* alternating names and values, each NUL-terminated */
    ort_buffer body;    /* unused if `is_object`: the body is then `size` bytes at `offset` of the object `key` */
    bool is_object;
    ort_site_key key;
    uint64_t offset, size;
    int fd; /* the object's open file, which the sender closes; or -1 */
} ort_reply;

void ort_reply_header(ort_reply *reply, const char *name, const char *format, ...) ORTHANT_PRINTF(3, 4);
/* Replaces the reply with the HTTP status `code` and the plain-text line `why`. */
void ort_reply_refuse(ort_reply *reply, unsigned code, const char *why);
void ort_reply_free(ort_reply *reply);
/* Applies a Range header (may be NULL) to the reply's `offset` and `size`, and returns the status 200, 206 or 416.
 * Anything but one well-formed range is ignored, as HTTP allows. */
unsigned ort_narrow_to_range(const char *range, ort_reply *reply);

/* Answers a request. Requests that do more than read bytes wait for the semaphore `turns`. Send the error message to
 * the client only for ORTHANT_INVALID: the others may reveal the store's location. */
ORTHANT_MUST_USE ort_status ort_route(const ort_server_site *site, sem_t *turns, const ort_server_request *request,
                                      ort_reply *reply, ort_error *err);
