/* outcome.h: the bytes that a task returns: its results, then counters of what it read, then a checksum. */
#pragma once

#include "result/result.h"

/* Appends the counters and the checksum to `out`, which already holds the task's results. */
void ort_outcome_finish(ort_buffer *out, const ort_scan *costs);
/* Checks an outcome, narrows `bytes` to its results, and adds its counters to `sum` (if any). False if damaged. */
bool ort_outcome_open(ort_cursor *bytes, ort_scan *sum);
