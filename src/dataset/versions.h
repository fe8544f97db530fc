/* versions.h: finds and opens earlier versions of a dataset. Each version's manifest refers to the one before. */
#pragma once

#include "dataset/dataset.h"

/* Splits a final "@N" off `location`: `*size` is the length before it, and `*version` is N, or 0 if there is none. */
ORTHANT_MUST_USE ort_status ort_split_version(const char *location, size_t *size, uint64_t *version, ort_error *err);

/* Opens the version with this manifest, without reading the head. It borrows the store. The caller closes it. */
ORTHANT_MUST_USE ort_status ort_version_open(ort_store *store, const ort_ref *manifest, ort_dataset **out,
                                             ort_error *err);
/* Opens version 0 of a dataset, which is empty. It borrows the store. */
ORTHANT_MUST_USE ort_status ort_version_open_empty(ort_store *store, ort_dataset **out, ort_error *err);
/* Finds a version's manifest by walking back from the head. ORTHANT_NOT_FOUND if it is too new, or retired by gc. */
ORTHANT_MUST_USE ort_status ort_version_find(ort_store *store, const ort_head *head, uint64_t version,
                                             ort_ref *manifest, ort_error *err);
