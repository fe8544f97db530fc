/* owner.h: a tape archive records the one dataset that may change it. Otherwise the garbage collection of a copy made
 * with other tools, which refers to the same archive, could remove the original's packs. */
#pragma once

#include "store/store.h"

/* Checks that the archive in `front` belongs to `dataset`: ORTHANT_CONFLICT if another's, NOT_FOUND if nobody's. */
ORTHANT_MUST_USE ort_status ort_archive_check_owner(ort_store *front, const ort_store *dataset, ort_error *err);
ORTHANT_MUST_USE ort_status ort_archive_set_owner(ort_store *front, const ort_store *dataset, ort_error *err);
