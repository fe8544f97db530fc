/* parts.h: a description is made as JSON, and its text is written from that. */
#pragma once

#include <jansson.h>

#include "base/table.h"
#include "dataset/dataset.h"

/* These add the fields of their kind of dataset to `info`. */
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
/* Gives `facts` back, without those that a deferred column's values would decide. */
json_t *ort_info_known(const ort_column *column, json_t *facts);
json_int_t ort_info_number(const json_t *object, const char *key);
/* An empty cell if there is no such number or string. */
void ort_info_cell(ort_table *table, const json_t *object, const char *key);
