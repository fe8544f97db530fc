/* info.h: describes a dataset from its directory and abstracts, reading no chunk. */
#pragma once

#include "dataset/dataset.h"

ORTHANT_MUST_USE ort_status ort_info_write(ort_dataset *dataset, bool as_json, FILE *file, ort_error *err);
