/* threads.h: running a function on several threads, reading clocks, and interrupting long work. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Returns how many threads to use: `asked`, or if that is 0 the number of cores available to this process. */
int ort_thread_count(int asked);

typedef ort_status (*ort_thread_work)(void *context, int thread, ort_error *err);

/* Runs `work` on `count` threads, waits for all, and returns the first failure. Each thread has a stack large enough
 * for the deepest plan. If the caller is itself such a thread, it serves as one of the `count`. */
ORTHANT_MUST_USE ort_status ort_run_threads(int count, ort_thread_work work, void *context, ort_error *err);

double ort_seconds(void);             /* a monotonic clock */
uint64_t ort_wall_milliseconds(void); /* the time since 1970 */

/* Makes long work stop with ORTHANT_INTERRUPTED. Safe in a signal handler. */
void ort_interrupt(void);
/* Fails with ORTHANT_INTERRUPTED if ort_interrupt was called, or if this thread's API call was cancelled. */
ORTHANT_MUST_USE ort_status ort_check_interrupt(ort_error *err);
/* Sleeps until ort_seconds() reaches `time`. Fails early if interrupted. */
ORTHANT_MUST_USE ort_status ort_sleep_until(double time, ort_error *err);
