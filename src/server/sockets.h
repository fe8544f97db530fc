/* sockets.h: the listening socket, and a deadline for each connection. Deadlines are needed because the HTTP library's
 * time-out ends only silent connections, not those that trickle a byte at a time. */
#pragma once

#include <pthread.h>

#include "base/buffer.h"

/* Opens a listening socket (port 0 picks a free one), and appends its URL to `url`. */
ORTHANT_MUST_USE ort_status ort_listen(const char *address, unsigned port, int *fd, ort_buffer *url, ort_error *err);

typedef struct ort_deadline {
    int fd;
    _Atomic double time; /* when the socket is shut down, on the clock of ort_seconds */
    struct ort_deadline *next, **link;
} ort_deadline;

/* The deadlines of all open connections. Initialise `lock` and leave the rest zero. Thread-safe. */
typedef struct ort_deadlines {
    pthread_mutex_t lock;
    ort_deadline *first;
} ort_deadlines;

/* Adds a deadline for `fd`, or returns NULL when out of memory. Remove it before closing `fd`. */
ort_deadline *ort_deadline_add(ort_deadlines *all, int fd, double time);
void ort_deadline_remove(ort_deadlines *all, ort_deadline *deadline); /* NULL is allowed */
/* Shuts down the sockets that are overdue. */
void ort_deadlines_enforce(ort_deadlines *all);
