#include "base/process.h"

#include <pthread.h>
#include <sys/resource.h>

enum { USUAL_LIMIT = 1024, LARGEST_LIMIT = 1 << 20 };

static unsigned forks; /* written only while a new child has one thread */

static void count_fork(void) { forks++; }
static void watch_forks(void) { pthread_atfork(NULL, NULL, count_fork); }

unsigned ort_fork_count(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    return forks;
}

unsigned ort_descriptor_budget(void) {
    struct rlimit limit = {USUAL_LIMIT};
    getrlimit(RLIMIT_NOFILE, &limit);
    return (unsigned)(limit.rlim_cur < LARGEST_LIMIT ? limit.rlim_cur : LARGEST_LIMIT) / 4;
}
