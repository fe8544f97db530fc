/* background.h: runs one function on its own thread while the caller continues. A zeroed struct is idle. */
#pragma once

#include <pthread.h>

#include "base/caller.h"
#include "base/error.h"

typedef ort_status (*ort_background_work)(void *context, ort_error *err);

typedef struct ort_background {
    pthread_t thread;
    bool running;
    ort_background_work work;
    void *context;
    ort_caller *caller;
    ort_status status;
    ort_error err;
} ort_background;

/* Starts `work` on a new thread. `task` must be idle, and must not move until it has been waited for. */
ORTHANT_MUST_USE ort_status ort_background_start(ort_background *task, ort_background_work work, void *context,
                                                 ort_error *err);
/* Waits for the work to end and returns its status, or ORTHANT_OK if the task was idle. */
ORTHANT_MUST_USE ort_status ort_background_wait(ort_background *task, ort_error *err);
/* Waits for the work to end and ignores its status, for a caller that has already failed. */
void ort_background_abandon(ort_background *task);
