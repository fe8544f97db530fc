/* client.h: an HTTP client over libcurl. Its background thread keeps many requests in flight, on connections that it
 * reuses. Threads may share a client. */
#pragma once

#include "store/backend.h"

typedef struct ort_http_client ort_http_client;

/* Settings for all of a client's requests. Any string may be NULL, and all are borrowed until the client is closed. */
typedef struct ort_http_identity {
    const char *user, *password;
    const char *sigv4; /* "aws:amz:REGION:s3" to sign requests, with `user` and `password` as the keys */
    const char *headers[2];
    const char *header_if_asked; /* a secret header, sent only after the server has answered 401 */
    const char *ca_bundle;
    bool follows_redirects;
    bool is_near; /* the server is on the local network: use short time-outs and no proxy */
} ort_http_identity;

/* A response header that the caller wants. `value` is left unchanged if the response lacks it. */
typedef struct ort_http_answer {
    const char *name;
    char value[128];
} ort_http_answer;

typedef struct ort_http_request {
    const char *method; /* NULL for GET */
    const char *url;
    const char *header, *second_header; /* extra request headers; may be NULL */
    ort_http_answer *answers;           /* response headers to capture, ending with a NULL name; may be NULL */
    ort_part_reader body;
    ort_range range; /* if its size is not 0, only this range is requested, and is written to its `into` */
    void (*done)(struct ort_http_request *);

    /* The response. `status` covers only the transfer, not the HTTP code, and `problem` says why it failed. */
    ort_status status;
    const char *problem;
    long code;
    uint64_t received; /* bytes of `range` received */
    int64_t length;    /* Content-Length, or -1 */
    char etag[128], bucket_region[40];
    ort_buffer reply; /* the response's body, unless that went to `range`; the caller frees it */

    /* The members below are private to the client. */
    struct ort_http_request *next;
    void *transfer, *headers;
    ort_part_reader unsent;
    uint64_t passed; /* bytes skipped to reach the range, if the server sent the whole blob */
    bool finished, has_secret;
} ort_http_request;

ORTHANT_MUST_USE ort_status ort_http_client_open(const ort_http_identity *identity, ort_http_client **out,
                                                 ort_error *err);
/* Closes the client (NULL is allowed). Requests in progress end with ORTHANT_INTERRUPTED. */
void ort_http_client_close(ort_http_client *client);

/* Queues the request. The client's thread calls `done`, and then no longer touches the request. */
void ort_http_start(ort_http_client *client, ort_http_request *request);
/* Sends the request ahead of all queued ones, and waits for the response. */
void ort_http_perform(ort_http_client *client, ort_http_request *request);
