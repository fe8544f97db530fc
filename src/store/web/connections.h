/* connections.h: a process-wide limit on HTTP connections. Each client opens its own and keeps them for reuse. When the
 * limit is reached, idle clients are asked to close theirs. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* One client's count of connections. Set `wake` and `context`, and leave the rest zero. */
typedef struct ort_connections {
    void (*wake)(void *context); /* wakes the client to check `is_asked_to_close`; called on any thread */
    void *context;
    atomic_bool is_asked_to_close;
    unsigned count;
    struct ort_connections *next;
} ort_connections;

/* Asks for the client to have `count` connections in all, and returns whether it may. Two are always allowed. */
bool ort_connections_reserve(ort_connections *own, unsigned count);
/* Reports that the client has closed all its connections. It must call this before it is freed. */
void ort_connections_release(ort_connections *own);
