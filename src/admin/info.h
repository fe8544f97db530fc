/* info.h: describes a dataset for `orthant info`, from its metadata and statistics, without reading any values. */
#pragma once

#include "dataset/dataset.h"

ORTHANT_MUST_USE ort_status ort_info_write(ort_dataset *dataset, bool as_json, FILE *file, ort_error *err);
