/* report.h: two arrangements and what a workload would cost in each, for people or as JSON. */
#pragma once

#include "reorganize/costs.h"

void ort_write_forecast(ort_cost_model *model, const ort_arrangement *before, const ort_arrangement *after,
                        bool as_json, FILE *file);
