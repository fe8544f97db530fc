/* parts.h: the parts of `orthant info`. The description is built as JSON, and the text form is printed from that. */
#pragma once

#include <jansson.h>

#include "base/table.h"
#include "dataset/dataset.h"

/* Each of these adds its section of the dataset's description to the JSON object `info`. */
ORTHANT_MUST_USE ort_status ort_info_describe_events(ort_dataset *dataset, json_t *info, ort_error *err);
ORTHANT_MUST_USE ort_status ort_info_describe_grid(ort_dataset *dataset, json_t *info, ort_error *err);
ORTHANT_MUST_USE ort_status ort_info_describe_abstracts(ort_dataset *dataset, json_t *info, ort_error *err);
ORTHANT_MUST_USE ort_status ort_info_describe_definitions(ort_dataset *dataset, json_t *info, ort_error *err);
ORTHANT_MUST_USE ort_status ort_info_describe_archive(ort_dataset *dataset, json_t *info, ort_error *err);
void ort_info_write_archive(const json_t *info, FILE *file);
void ort_info_write_abstracts(const json_t *info, FILE *file);
void ort_info_write_definitions(const json_t *info, FILE *file);
void ort_info_write_events(const json_t *info, FILE *file);
void ort_info_write_grid(const json_t *info, FILE *file);

json_t *ort_info_bound(const ort_column *column, const ort_abstract *abstract, ort_scalar bound);
json_t *ort_info_attributes(const ort_column *column);
/* Returns `facts`. If the column's values are still only in source files, its counts, min and max are set to null. */
json_t *ort_info_known(const ort_column *column, json_t *facts);
json_int_t ort_info_number(const json_t *object, const char *key);
/* Adds `object[key]` to the table as a cell, which is empty unless that is a number or a string. */
void ort_info_cell(ort_table *table, const json_t *object, const char *key);
