/* build_events.h: the half of ort_build that is for events. It stores what an event source gives. */
#pragma once

#include "formats/event_source.h"
#include "ingest/build.h"

ORTHANT_MUST_USE ort_status ort_build_events(ort_dataset *dataset, const ort_build_options *options,
                                             ort_event_opener *open_events, ort_build_progress *summary,
                                             ort_error *err);
