#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/buffer.h"
#include "base/caller.h"
#include "base/limits.h"

/* The walks over a plan recurse, and this holds the longest chain of operations. */
enum { STACK_BYTES = 64 << 20 };

static atomic_bool interrupted;

typedef struct runner {
    pthread_t thread;
    int index;
    ort_thread_work work;
    void *context;
    ort_caller *caller;
    ort_status status;
    ort_error err;
} runner;

int ort_thread_count(int asked) {
    cpu_set_t cores;
    if (asked <= 0) asked = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return ORTHANT_MIN(asked, ORTHANT_MAX_THREADS);
}

static _Thread_local bool has_deep_stack;

static void *run(void *argument) {
    runner *self = argument;
    has_deep_stack = true;
    ort_caller_swap(self->caller);
    self->status = self->work(self->context, self->index, &self->err);
    return NULL;
}

ort_status ort_run_threads(int count, ort_thread_work work, void *context, ort_error *err) {
    runner *runners = calloc((size_t)count, sizeof *runners);
    if (!runners) return ort_no_memory(err);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    ort_status status = ORTHANT_OK;
    int started = 0;
    for (; started < count; started++) {
        runners[started] = (runner){.index = started, .work = work, .context = context, .caller = ort_caller_current()};
        int failure = has_deep_stack && started + 1 == count
                          ? 0
                          : pthread_create(&runners[started].thread, &attributes, run, &runners[started]);
        if (failure) {
            status = ort_fail(err, ORTHANT_NO_MEMORY, "cannot start a thread: %s", strerror(failure));
            break;
        }
    }
    int own = has_deep_stack && started == count ? count - 1 : -1;
    if (own >= 0) run(&runners[own]);
    for (int i = 0; i < started; i++) {
        if (i != own) pthread_join(runners[i].thread, NULL);
        if (status == ORTHANT_OK && (status = runners[i].status) != ORTHANT_OK) *err = runners[i].err;
    }
    pthread_attr_destroy(&attributes);
    free(runners);
    return status;
}

double ort_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

uint64_t ort_wall_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void ort_interrupt(void) { interrupted = true; }

ort_status ort_check_interrupt(ort_error *err) {
    const ort_caller *caller = ort_caller_current();
    return interrupted || (caller && caller->cancelled) ? ort_fail(err, ORTHANT_INTERRUPTED, "interrupted")
                                                        : ORTHANT_OK;
}

ort_status ort_sleep_until(double time, ort_error *err) {
    const double longest_nap = 0.02;
    for (double left; (left = time - ort_seconds()) > 0;) {
        ORTHANT_TRY(ort_check_interrupt(err));
        nanosleep(&(struct timespec){0, (long)(1e9 * ORTHANT_MIN(left, longest_nap))}, NULL);
    }
    return ORTHANT_OK;
}
