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

/* Empty for a dataset that is NULL or has no version yet. */
ORTHANT_MUST_USE ort_status ort_provenance_load(ort_dataset *dataset, json_t **out, ort_error *err);
void ort_provenance_write(const json_t *provenance, ort_buffer *out);

/* The list of sources grows with every append, and parsing it would soon take longer than a small append does. So the
 * first of these leaves "sources" empty, and the second writes the dataset's own before any that were added to that. */
ORTHANT_MUST_USE ort_status ort_provenance_load_brief(ort_dataset *dataset, json_t **out, ort_error *err);
ORTHANT_MUST_USE ort_status ort_provenance_write_brief(ort_dataset *dataset, const json_t *provenance, ort_buffer *out,
                                                       ort_error *err);

/* Records that the rows from `first` to the end, `rows` of them, have been sorted by this script. */
ORTHANT_MUST_USE ort_status ort_provenance_note_sorted(json_t *provenance, const char *script, uint64_t first,
                                                       uint64_t rows, ort_error *err);

/* The file that holds `row`, and the row's number there. NULL for a row that has been sorted. */
const char *ort_provenance_locate(const json_t *provenance, uint64_t row, uint64_t *row_in_file);
