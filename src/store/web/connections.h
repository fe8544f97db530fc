/* connections.h: one bound on the HTTP connections of the whole process. Each client opens its own, and keeps them for
 * reuse. When the bound is reached, the clients that are idle are asked to close theirs. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* One client's part. Set `wake` and `context`, and leave the rest zero. */
typedef struct ort_connections {
    void (*wake)(void *context); /* makes the client look at `is_asked_to_close`; called on any thread */
    void *context;
    atomic_bool is_asked_to_close;
    unsigned count;
    struct ort_connections *next;
} ort_connections;

/* Whether the client may have `count` connections. It always may have a few. */
bool ort_connections_reserve(ort_connections *own, unsigned count);
/* The client has closed all its connections. It must say so before it ends. */
void ort_connections_release(ort_connections *own);
