/* lossy.h: which lossy values a program rests on. */
#pragma once

#include "dataset/column.h"

struct ort_compiler;

/* Whether its attributes may say that it was made from lossy values. */
bool ort_is_marked_lossy(const ort_column *column);

/* Sets the program's `lossy`, from the variables that are stored within a bound, and from those whose attributes say
 * that they were made from such values. */
void ort_note_lossy(struct ort_compiler *c);
