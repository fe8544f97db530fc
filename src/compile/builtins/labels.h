/* labels.h: what a plot can call a result's input. */
#pragma once

#include "compile/evaluation.h"

/* The name is that of a column or variable, else the last part of a dotted name; for any other expression it is NULL.
 * The attributes are those of the column or variable that the value is, unchanged. */
ort_named_type ort_label_of(ort_compiler *c, const ort_syntax *expression, ort_val value);
