/* lossy.h: which lossy values a program rests on. */
#pragma once

#include "compile/compiler.h"

/* Sets the program's `lossy`, from the variables that are stored within a bound, and from those whose attributes say
 * that they were made from such values. */
void ort_note_lossy(ort_compiler *c);
