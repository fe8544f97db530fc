/* api_call.h: how a public call takes up its options. */
#pragma once

#include "api/options.h"
#include "write/build_options.h"

/* A public call runs between these two. */
typedef struct ort_api_call {
    const ort_options *options; /* never NULL */
    ort_caller *before;
} ort_api_call;

ort_api_call ort_enter(ort_options *options);
/* Passes `status` on. */
ort_status ort_leave(const ort_api_call *call, ort_status status);

/* Callbacks that reach the thread's caller. A dataset of files keeps them for longer than any one set of options. */
void ort_report_build(void *unused, const ort_build_progress *progress);
void ort_tell_caller(void *unused, const char *message);
