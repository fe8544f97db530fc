/* lossy.h: which lossy values a program rests on. */
#pragma once

#include "dataset/lossy_marks.h"

struct ort_compiler;

/* Sets the program's `lossy`, from the variables that are stored within a bound, and from those whose attributes say
 * that they were made from such values. */
void ort_note_lossy(struct ort_compiler *c);
