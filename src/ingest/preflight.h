/* preflight.h: checks the sort key, workload and abstracts against the schema before a build reads values. */
#pragma once

#include "ingest/build.h"

/* Tries the sort's script, the workload and the abstracts on the names and types in the files of events. It leaves
 * whatever is wrong with the files themselves to the build. */
ORTHANT_MUST_USE ort_status ort_preflight_build(const ort_build_options *options, ort_error *err);
