/* caller.h: the cancellation flag, progress and Python interpreter of one call of the public API. They are
 * thread-local, and inherited by the threads that the call starts, so no function has to pass them on. */
#pragma once

#include <stdatomic.h>

typedef struct ort_caller {
    atomic_bool cancelled;
    _Atomic double done; /* progress, from 0 to 1 */
    const char *python;  /* the interpreter for ROOT, Parquet and Zarr; may be NULL */
} ort_caller;

ort_caller *ort_caller_current(void); /* NULL if this thread is not serving an API call */
/* Makes `caller` this thread's current caller, and returns the previous one. */
ort_caller *ort_caller_swap(ort_caller *caller);

/* Set or increase the current call's progress (0 to 1). Both do nothing if the thread has no caller. */
void ort_progress_set(double done);
void ort_progress_add(double share);
