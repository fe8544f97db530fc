/* trace.h: follows a query through the dataset as it is, and tries it on a few leaves. */
#pragma once

#include "reorganize/demand.h"

/* Sets the loop's points, and what its needs take where they are read. */
void ort_trace(ort_scope *scope, ort_dataset *dataset, const ort_anticipated *query, ort_demand *loop);
