/* api_call.h: how a public call takes up its options, and its turn at libnetcdf. */
#pragma once

#include "api/options.h"

/* A public call runs between these two. */
typedef struct ort_entrance {
    const ort_options *options; /* never NULL */
    ort_caller *before;
    bool has_netcdf;
} ort_entrance;

/* `dataset` is what the call reads, or NULL. */
ort_entrance ort_enter(ort_options *options, const ort_dataset *dataset);
/* libnetcdf serves one thread at a time, so a call that may use it waits for its turn. */
void ort_take_netcdf(ort_entrance *entrance);
void ort_take_netcdf_for(ort_entrance *entrance, const char *file); /* unless it holds events */
/* Passes `status` on. */
ort_status ort_leave(const ort_entrance *entrance, ort_status status);

/* Callbacks that reach the thread's caller. A dataset of files keeps them for longer than any one set of options. */
void ort_report_build(void *unused, const ort_build_progress *progress);
void ort_tell_caller(void *unused, const char *message);
