/* live.h: a job's progress and its histograms so far, drawn on standard error if that is a terminal. */
#pragma once

#include "options/query.h"

/* Sets the callbacks that draw, and catches Ctrl-C so that the job can be resumed. */
void ort_live_begin(ort_query_options *options);
/* Erases what was drawn. */
void ort_live_clear(void);
