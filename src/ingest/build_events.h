/* build_events.h: the half of ort_build that is for ROOT, Parquet and Arrow files. */
#pragma once

#include "ingest/build.h"

ORTHANT_MUST_USE ort_status ort_build_events(ort_dataset *dataset, const ort_build_options *options,
                                             ort_build_progress *summary, ort_error *err);
