/* steps.h: selects the steps of a dimension by coordinate, from a text such as "LOW..HIGH" or "VALUE". */
#pragma once

#include "base/scope.h"
#include "plan/loop.h"

/* Clears the byte of `wanted` for each of the `steps` steps whose coordinate is outside `range`. */
void ort_narrow_steps(ort_scope *scope, const ort_loop_dimension *dimension, bool is_longitude, const char *range,
                      uint8_t *wanted, uint64_t steps);
