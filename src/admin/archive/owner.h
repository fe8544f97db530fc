/* owner.h: an archive names the one dataset that may change it. Any dataset may name any archive, and so does a copy
 * that was made with other tools; its gc must not take the original's packs for its own. */
#pragma once

#include "store/store.h"

/* ORTHANT_CONFLICT unless the archive, as `front`, is that of `dataset`; ORTHANT_NOT_FOUND if it is nobody's. */
ORTHANT_MUST_USE ort_status ort_archive_check_owner(ort_store *front, const ort_store *dataset, ort_error *err);
ORTHANT_MUST_USE ort_status ort_archive_set_owner(ort_store *front, const ort_store *dataset, ort_error *err);
