/* search.h: looks for the arrangement in which a workload costs least. */
#pragma once

#include "reorganize/costs.h"

/* Varies the choices that the options leave open, until no change lowers the cost. */
void ort_arrangement_improve(ort_cost_model *model, const ort_build_options *options, ort_arrangement *arrangement);
