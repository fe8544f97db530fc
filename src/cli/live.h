/* live.h: a job's progress and its histograms so far, drawn on standard error if that is a terminal. */
#pragma once

#include "options/query.h"

/* Sets the callbacks, and lets Ctrl-C leave the job in order. */
void ort_live_begin(ort_query_options *options);
/* Takes the picture away. */
void ort_live_clear(void);
