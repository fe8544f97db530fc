/* space.h: the loop over some dimensions of a grid, with their coordinates, for callers that have no query. */
#pragma once

#include "dataset/dataset.h"
#include "plan/program.h"

/* Gives a program that has only its `space`. `dimensions` are numbers of the dataset's. */
ORTHANT_MUST_USE ort_status ort_compile_space(ort_dataset *dataset, const uint16_t *dimensions, unsigned rank,
                                              ort_program **out, ort_error *err);
