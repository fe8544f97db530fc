/* pool.h: a pool of a store's idle connections, from which each thread takes one while it needs it. Initialise `lock`
 * and leave the rest zero. A forked child does not reuse its parent's connections. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

typedef struct ort_pool {
    pthread_mutex_t lock;
    unsigned forks; /* ort_fork_count() when the connections were added */
    unsigned count;
    void *idle[16];
} ort_pool;

/* Takes an idle connection from the pool, or returns NULL if there is none. */
void *ort_pool_take(ort_pool *pool);
/* Puts a connection in the pool. False if the pool or the process holds too many; the caller must then close it. */
bool ort_pool_keep(ort_pool *pool, void *connection);
