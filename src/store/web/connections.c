#include "store/web/connections.h"

#include <pthread.h>
#include <stddef.h>

#include "base/process.h"

enum { ALWAYS_GRANTED = 2 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ort_connections *holders; /* the clients whose count is not 0 */
static unsigned total;

/* A child process has none of its parent's clients, and another thread may have held the lock at the fork. */
static void forget_parent(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    holders = NULL;
    total = 0;
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, forget_parent); }

bool ort_connections_reserve(ort_connections *own, unsigned count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (count <= own->count) return true;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&lock);
    bool fits = total + count - own->count <= ort_descriptor_budget(), is_granted = fits || count <= ALWAYS_GRANTED;
    for (ort_connections *other = holders; other && !fits; other = other->next)
        if (other != own && !atomic_exchange(&other->is_asked_to_close, true)) other->wake(other->context);
    if (is_granted) {
        if (!own->count) own->next = holders, holders = own;
        total += count - own->count;
        own->count = count;
    }
    pthread_mutex_unlock(&lock);
    return is_granted;
}

void ort_connections_release(ort_connections *own) {
    if (!own->count) return;
    pthread_mutex_lock(&lock);
    ort_connections **link = &holders;
    while (*link != own) link = &(*link)->next;
    *link = own->next;
    total -= own->count;
    own->count = 0;
    own->is_asked_to_close = false;
    pthread_mutex_unlock(&lock);
}
