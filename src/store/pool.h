/* pool.h: a store's idle connections, so that each thread can have one of its own while it needs it. Set `lock` to its
 * initialiser and leave the rest zero. A child process does not get the connections that its parent left here. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

typedef struct ort_pool {
    pthread_mutex_t lock;
    unsigned forks; /* ort_fork_count() when the connections were kept */
    unsigned count;
    void *idle[16];
} ort_pool;

/* NULL if none is idle. */
void *ort_pool_take(ort_pool *pool);
/* False if the pool is full, or the process keeps too many connections. The caller then closes this one. */
bool ort_pool_keep(ort_pool *pool, void *connection);
