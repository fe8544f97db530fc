/* faults.h: tells a fault of the environment from a fault of an input file. Only the latter is ORTHANT_BAD_DATA, for
 * which --skip-bad leaves a file out. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Whether an errno says nothing against the file or its name. */
bool ort_errno_blames_environment(int number);
/* The failure that an errno stands for, with its cure. Never ORTHANT_OK. */
ORTHANT_MUST_USE ort_status ort_input_failure(int number, ort_error *err);
