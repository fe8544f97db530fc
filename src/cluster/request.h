/* request.h: all that a node needs to run any task of a job, as bytes: the text, its constants and calibration files,
 * and each dataset's location and manifest. So a job sees one version, whatever is committed while it runs. */
#pragma once

#include "compile/compile.h"
#include "exec/runner.h"

/* Whether its text says all that its tasks do and read. */
static inline bool ort_job_is_compiled(ort_job_kind kind) { return kind < ORTHANT_JOB_MAP; }
static inline bool ort_job_is_python(ort_job_kind kind) { return kind == ORTHANT_JOB_MAP || kind == ORTHANT_JOB_BUILD; }

typedef struct ort_request {
    ort_job_kind kind;
    ort_dataset *dataset; /* NULL for a build of events or of a new grid, whose options name its files */
    const char *text;     /* "" for a map without a condition */
    const char *function; /* of a map or a build, pickled, as text; else NULL */
    ort_query_options options;
    ort_cursor orders; /* borrowed; if the request was opened, from its bytes */
    /* Of one that was opened, which owns its datasets. */
    ort_arena arena;
    ort_buffer carried_files;
} ort_request;

/* Fails for datasets that no node could open. */
ORTHANT_MUST_USE ort_status ort_request_check(const ort_request *request, ort_error *err);
/* It also adds the dataset's location, as nodes know it, to `location`. Requests that ask the same have the same
 * `identity`. */
ORTHANT_MUST_USE ort_status ort_request_write(const ort_request *request, ort_buffer *out, ort_buffer *location,
                                              uint64_t *identity, ort_error *err);
/* Whether some dataset of a written request had packs on tape. */
bool ort_request_meets_tape(ort_cursor bytes);
/* Tells a written request what has gone to tape since. If it fails, each task finds that out for itself. */
void ort_request_refresh(ort_buffer *bytes);
/* `out` starts as zeros and must stay where it is. The caller closes it, after a failure too. */
ORTHANT_MUST_USE ort_status ort_request_open(ort_cursor bytes, ort_request *out, ort_error *err);
void ort_request_close(ort_request *request);

/* On a thread of its own, for the sake of the stack. */
ORTHANT_MUST_USE ort_status ort_request_compile(const ort_request *request, ort_program **out, ort_error *err);
