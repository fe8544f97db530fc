/* recorded_values.h: a value script as a job. Nodes record the values that the script gives. The operation that asked
 * for them, such as define, then replays those records, a window at a time. */
#pragma once

#include "exec/runner.h"

typedef struct ort_values_writer {
    const ort_program *program;
    bool is_condition;
    ort_buffer *out;
} ort_values_writer;

/* On a node: an ort_script_taker for one thread, whose context is an ort_values_writer. */
ort_status ort_values_write(void *context, size_t count, const int64_t *places, const ort_vector *parts,
                            ort_error *err);

typedef struct ort_recorded_values ort_recorded_values;

/* Runs the whole of a script through `runner`. The caller closes any `*out` that is set, after a failure too. */
ORTHANT_MUST_USE ort_status ort_values_record(const ort_runner *runner, const ort_job_spec *script,
                                              ort_recorded_values **out, ort_error *err);
/* Gives `take` the recorded values, as ort_script_run would. */
ORTHANT_MUST_USE ort_status ort_values_replay(ort_recorded_values *values, const ort_box *window, ort_script_taker take,
                                              void *context, ort_error *err);
void ort_values_close(ort_recorded_values *values); /* NULL is allowed */
