/* api_call.h: makes a public call's options current on its thread, for progress and cancellation. */
#pragma once

#include "api/options.h"
#include "write/build_options.h"

/* The state of one public call, from ort_enter to ort_leave. */
typedef struct ort_api_call {
    const ort_options *options; /* never NULL */
    ort_caller *before;
} ort_api_call;

ort_api_call ort_enter(ort_options *options);
/* Restores the thread's previous caller, and returns `status`. */
ort_status ort_leave(const ort_api_call *call, ort_status status);

/* Callbacks that report to whichever call is running on this thread. They take no context, because a dataset that
 * stands for files keeps them after the options that opened it are freed. */
void ort_report_build(void *unused, const ort_build_progress *progress);
void ort_tell_caller(void *unused, const char *message);
