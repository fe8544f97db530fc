/* provenance.h: where a dataset's rows came from, as a JSON object:
 *
 *     {"sources": [{"file", "rows", "table", "friends"}], "skipped": [{"file", "reason"}], "attributes": {}}
 *
 * and perhaps "sorted": [{"by", "first", "rows"}], the ranges of rows that are no longer in their files' order.
 *
 * Queries never load it, unless one fails. Ownership: the caller releases the json_t. */
#pragma once

#include <jansson.h>

#include "dataset/dataset.h"

/* Loads the provenance. A dataset that is NULL or has no version yet gives an empty one. */
ORTHANT_MUST_USE ort_status ort_provenance_load(ort_dataset *dataset, json_t **out, ort_error *err);
void ort_provenance_write(const json_t *provenance, ort_buffer *out);

/* For appends, which would be slow if they parsed the ever longer list of sources: load_brief leaves "sources" empty,
 * and write_brief writes the dataset's stored sources followed by any that the caller has added. */
ORTHANT_MUST_USE ort_status ort_provenance_load_brief(ort_dataset *dataset, json_t **out, ort_error *err);
ORTHANT_MUST_USE ort_status ort_provenance_write_brief(ort_dataset *dataset, const json_t *provenance, ort_buffer *out,
                                                       ort_error *err);

/* Records that `rows` rows, from `first` to the end, have been sorted by `script`. */
ORTHANT_MUST_USE ort_status ort_provenance_note_sorted(json_t *provenance, const char *script, uint64_t first,
                                                       uint64_t rows, ort_error *err);

/* Returns the source file of `row`, and sets its row number there. NULL if sorting has moved the row. */
const char *ort_provenance_locate(const json_t *provenance, uint64_t row, uint64_t *row_in_file);
