/* request.h: serialises all that a node needs to run any task of a job: the query, its constants and calibration files,
 * and each dataset's location and manifest. So a job sees one version, whatever is committed while it runs. */
#pragma once

#include "exec/prepared.h"
#include "exec/runner.h"

/* Whether the job's text is a query or script, so that compiling it shows everything that the tasks will read. */
static inline bool ort_job_is_compiled(ort_job_kind kind) { return kind < ORTHANT_JOB_MAP; }
static inline bool ort_job_is_python(ort_job_kind kind) { return kind == ORTHANT_JOB_MAP || kind == ORTHANT_JOB_BUILD; }

typedef struct ort_request {
    ort_job_kind kind;
    ort_dataset *dataset; /* NULL for a build of events or of a new grid, whose options name its files */
    const char *text;     /* "" for a map without a condition */
    const char *function; /* the pickled Python function of a map or a build, as text; else NULL */
    ort_query_options options;
    ort_cursor orders; /* a grid job's instructions; borrowed, from the bytes if the request was opened */
    /* These are used only by a request from ort_request_open, which also owns its datasets. */
    ort_arena arena;
    ort_buffer carried_files;
} ort_request;

/* Fails if the request reads files in place, since nodes can open only datasets. */
ORTHANT_MUST_USE ort_status ort_request_check(const ort_request *request, ort_error *err);
/* Serialises a request to `out`, and appends its dataset's absolute location to `location`. `identity` is a hash that
 * is equal for requests that ask for the same work. */
ORTHANT_MUST_USE ort_status ort_request_write(const ort_request *request, ort_buffer *out, ort_buffer *location,
                                              uint64_t *identity, ort_error *err);
/* Whether any dataset of a serialised request had packs on tape. */
bool ort_request_meets_tape(ort_cursor bytes);
/* Updates the tape catalogues in a serialised request. Failure is harmless: each task then finds them itself. */
void ort_request_refresh(ort_buffer *bytes);
/* Parses a request and opens its datasets. `out` must start zeroed and not move. Close it even after a failure. */
ORTHANT_MUST_USE ort_status ort_request_open(ort_cursor bytes, ort_request *out, ort_error *err);
void ort_request_close(ort_request *request);

ORTHANT_MUST_USE ort_status ort_request_prepare(const ort_request *request, ort_prepared **out, ort_error *err);
/* Gives only the program whose results the tasks return, for planning and merging. */
ORTHANT_MUST_USE ort_status ort_request_compile(const ort_request *request, ort_program **out, ort_error *err);
