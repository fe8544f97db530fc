/* log.h: lists a dataset's versions, newest first, with how each differs from the one before. */
#pragma once

#include "dataset/dataset.h"

ORTHANT_MUST_USE ort_status ort_log_write(const ort_dataset *dataset, bool as_json, FILE *file, ort_error *err);
