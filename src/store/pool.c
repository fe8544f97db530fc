#include "store/pool.h"

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/process.h"

static atomic_uint idle_in_process;

/* A parent's connections are left as they are: closing one could end it for the parent too. */
static void lock(ort_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    if (pool->forks == ort_fork_count()) return;
    pool->forks = ort_fork_count();
    idle_in_process -= pool->count;
    pool->count = 0;
}

void *ort_pool_take(ort_pool *pool) {
    lock(pool);
    void *connection = pool->count ? pool->idle[--pool->count] : NULL;
    if (connection) idle_in_process--;
    pthread_mutex_unlock(&pool->lock);
    return connection;
}

bool ort_pool_keep(ort_pool *pool, void *connection) {
    lock(pool);
    bool has_room =
        !pool->count || (pool->count < ORTHANT_COUNT(pool->idle) && idle_in_process < ort_descriptor_budget());
    if (has_room) pool->idle[pool->count++] = connection, idle_in_process++;
    pthread_mutex_unlock(&pool->lock);
    return has_room;
}
