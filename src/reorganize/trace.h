/* trace.h: follows a query through the dataset as it is, and tries it on a few leaves. */
#pragma once

#include "reorganize/demand.h"

/* Fills in the loop's sample `points`, and the `cell_bytes` and `share` of each column that it needs. */
void ort_trace(ort_scope *scope, ort_dataset *dataset, const ort_anticipated *query, ort_demand *loop);
