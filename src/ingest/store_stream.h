/* store_stream.h: stores the record batches of a program's own Arrow stream. */
#pragma once

#include "ingest/build.h"
#include "options/operation.h"

/* Of the options, the first uses only the mode, the leaf size, the memory and the threads. */
ORTHANT_MUST_USE ort_status ort_store_events(const char *location, struct ArrowArrayStream *stream,
                                             const ort_build_options *options, ort_error *err);
ORTHANT_MUST_USE ort_status ort_store_columns(ort_dataset *dataset, struct ArrowArrayStream *stream,
                                              const ort_operation_options *options, ort_error *err);
