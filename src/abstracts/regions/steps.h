/* steps.h: the steps of a dimension that "LOW..HIGH" or "VALUE" names. */
#pragma once

#include "base/scope.h"
#include "plan/loop.h"

/* Clears `wanted`, a byte for each step, where the range does not hold. */
void ort_narrow_steps(ort_scope *scope, const ort_loop_dimension *dimension, bool is_longitude, const char *range,
                      uint8_t *wanted, uint64_t steps);
