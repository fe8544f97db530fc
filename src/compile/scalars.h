/* scalars.h: what a scalar keeps when it is chosen from others, and how that decides its comparisons. A stored float32
 * is compared with a constant that is rounded to float32, as in NumPy. Only the compiler knows this rule: pruning,
 * indexes and bounds see the rounded constant. */
#pragma once

#include "compile/compiler.h"

ort_precision ort_precision_of(ort_val scalar);
/* Whether it comes from stored float32s, and can be stored as one with no change to any value. */
bool ort_is_float32(ort_val scalar);
/* A scalar that is, in each row, one of `choices` or its negative. */
ort_val ort_one_of(ort_compiler *c, ort_node *node, ort_node *fault, const ort_val *choices, size_t count);
/* Without their faults. NULL unless both are numbers, strings, or times of one calendar. */
ort_val ort_choose_scalar(ort_compiler *c, ort_node *test, ort_val yes, ort_val no);

/* Whether one has float32 values and the other constants, and neither has any other value. */
bool ort_compare_as_float32(ort_val a, ort_val b);
ort_node *ort_as_float32(ort_compiler *c, ort_val number);
