/* consult.h: confines a program's results and checks to the leaves that the dataset's indexes of tags allow, wherever
 * reading those is cheaper than reading the columns. It adds lines for --explain to the findings. */
#pragma once

#include "dataset/dataset.h"
#include "plan/program.h"

/* Unless `window` is NULL, only the leaves that meet it are of interest. */
ORTHANT_MUST_USE ort_status ort_consult_tags(ort_dataset *dataset, const ort_program *program, ort_findings *findings,
                                             const ort_box *window, ort_error *err);
