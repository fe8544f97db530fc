/* client.h: HTTP requests through libcurl. One thread of the client's own keeps many of them in flight, on
 * connections that it reuses. Threads may share a client. */
#pragma once

#include "store/backend.h"

typedef struct ort_http_client ort_http_client;

/* What goes with every request. Any of it may be NULL, and all is borrowed until the client is closed. */
typedef struct ort_http_identity {
    const char *user, *password;
    const char *sigv4; /* "aws:amz:REGION:s3": sign with those two */
    const char *headers[2];
    const char *header_if_asked; /* a secret, sent only once the server has answered 401 */
    const char *ca_bundle;
    bool follows_redirects;
    bool is_near; /* on the same network, so that a short silence means that it is dead */
} ort_http_identity;

/* A header of a reply. Its value stays as it is if there is none. */
typedef struct ort_http_answer {
    const char *name;
    char value[128];
} ort_http_answer;

typedef struct ort_http_request {
    const char *method; /* NULL for GET */
    const char *url;
    const char *header, *second_header; /* may be NULL */
    ort_http_answer *answers;           /* wanted, up to one with no name; may be NULL */
    ort_part_reader body;
    ort_range range; /* if it has a size, only this is asked for, and goes to its `into` */
    void (*done)(struct ort_http_request *);

    /* The answer. `status` is of the transfer alone, and `problem` says why it failed. */
    ort_status status;
    const char *problem;
    long code;
    uint64_t received; /* of the range */
    int64_t length;    /* Content-Length, or -1 */
    char etag[128], bucket_region[40];
    ort_buffer reply; /* unless it went to the range; the caller frees it */

    /* The client's own. */
    struct ort_http_request *next;
    void *transfer, *headers;
    ort_part_reader unsent;
    uint64_t passed; /* of a reply that ignores the range */
    bool finished, has_secret;
} ort_http_request;

ORTHANT_MUST_USE ort_status ort_http_client_open(const ort_http_identity *identity, ort_http_client **out,
                                                 ort_error *err);
/* Ends the requests that are under way, with ORTHANT_INTERRUPTED. NULL is allowed. */
void ort_http_client_close(ort_http_client *client);

/* Queues the request. The client's thread calls `done`, and then no longer touches the request. */
void ort_http_start(ort_http_client *client, ort_http_request *request);
/* Goes before all that are queued, and waits for the answer. */
void ort_http_perform(ort_http_client *client, ort_http_request *request);
