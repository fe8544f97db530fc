/* search.h: looks for the arrangement in which a workload costs least. */
#pragma once

#include "reorganize/costs.h"

/* Changes what the options leave open, for as long as that gains something. */
void ort_arrangement_improve(ort_cost_model *model, const ort_build_options *options, ort_arrangement *arrangement);
