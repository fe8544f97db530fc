/* server.h: serves the datasets at one location read-only over HTTP. docs/reference/server.md lists the routes. */
#pragma once

#include "base/buffer.h"

typedef struct ort_server_options {
    const char *address; /* the IP address to listen on */
    unsigned port;       /* 0 picks any free port */
    const char *token;   /* the secret that each request must send; may be NULL */
    unsigned timeout_seconds;
    int threads; /* how many requests may decode or describe data at once; 0: one for each core */
    void (*on_listening)(const char *url);
    void (*on_failure)(const char *message); /* reports a server-side error; may run on any thread */
} ort_server_options;

typedef struct ort_server ort_server;
struct ort_server_request;
struct ort_reply;

/* Answers one request by filling in the reply's `body`. An ORTHANT_INVALID message is sent to the client. */
typedef ort_status (*ort_router)(void *context, const struct ort_server_request *, struct ort_reply *, ort_error *);

/* Starts a server on background threads that answers with `route`. It borrows the options, and skips `on_listening`. */
ORTHANT_MUST_USE ort_status ort_server_start(const ort_server_options *options, ort_router route, void *context,
                                             ort_server **out, ort_error *err);
const char *ort_server_url(const ort_server *server);
/* Blocks until this thread is interrupted, and meanwhile disconnects clients that are too slow. */
void ort_server_watch(ort_server *server);
void ort_server_stop(ort_server *server); /* NULL is allowed */

/* Serves until ort_interrupt is called. */
ORTHANT_MUST_USE ort_status ort_serve(const char *location, const ort_server_options *options, ort_error *err);
